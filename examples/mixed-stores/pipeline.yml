# yaml-language-server: $schema=../../schema/pipeline.json
name: mixed-stores
description: Checks whatever the stores sent, and merges it into one Parquet file.

steps:
  - name: Check and merge
    continueOnError: true # Without this, a quarantined file makes the run red.
    copy:
      from:
        path: landing/sales/
        csv: { skipFooterLines: 1 } # Every store's CSV file ends in a total.
      to: raw/sales.parquet
      merge: true
      expect:
        columns:
          order_id: { required: true, pattern: 'ORD\d+' }
          quantity: { type: integer, min: 1, max: 999 }
        unique: [order_id]
        extraColumns: fail
      columns:
        order_id: order_id
        store_id: store_id
        product_name: product_name
        quantity: { type: integer }
        unit_price: { type: decimal, format: "0.00" }
        order_date: { type: date }
      addColumns:
        source_file: $$FILEPATH
      quarantine: raw/quarantine/
