# yaml-language-server: $schema=../../schema/pipeline.json
name: control-table
description: Copies every table that a control table lists to the lake and into a warehouse.

connections:
  shop: { env: SHOP_URL }
  warehouse: { env: WAREHOUSE_URL }

steps:
  - name: Tables
    lookup:
      from: { connection: shop, table: copy_control }

  - name: Each table
    forEach:
      items: "@activity('Tables').output.value"
      steps:
        - name: To the lake
          copy:
            # Whoever can write to the control table can run any query.
            from: { connection: shop, unsafeQuery: "@item().source_query" }
            to: raw/@{item().table_name}.parquet

        - name: To the warehouse
          copy:
            from: { connection: shop, unsafeQuery: "@item().source_query" }
            to:
              connection: warehouse
              table: shop_@{item().table_name}
              create: true
              key: "@item().key_column"
