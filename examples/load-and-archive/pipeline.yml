# yaml-language-server: $schema=../../schema/pipeline.json
name: load-and-archive
description: Loads the stores' files into a table, archives them, and posts to a chat webhook if either fails.

parameters:
  webhook_url:
    type: string
    secret: true

connections:
  warehouse: { env: WAREHOUSE_URL }

steps:
  - name: Load
    copy:
      from: { path: landing/store_sales/, wildcard: store_*_sales.csv }
      to: { connection: warehouse, table: sales }
      addColumns:
        source_file: $$FILENAME

  # A file that arrives after the load is left for the next run.
  - name: Archive
    copy:
      from: { path: landing/store_sales/, wildcard: store_*_sales.csv }
      to: archive/store_sales/@{formatDateTime(pipeline().ScheduledTime, 'yyyy-MM-dd')}/
      deleteSource: true

  - name: Alert
    dependsOn: failure
    web:
      url: "@pipeline().parameters.webhook_url"
      method: POST
      body:
        text: "Loading the stores' sales failed. The files that were not archived are still in landing/store_sales/."
