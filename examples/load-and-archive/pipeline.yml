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
  # Listed once, so that a file which arrives after the load is not archived with the rest.
  - name: List
    getMetadata:
      from: { path: landing/store_sales/, wildcard: store_*_sales.csv }
      fields: [childItems]

  - name: Load
    copy:
      from: { path: landing/store_sales/, files: "@activity('List').output.childItems" }
      to: { connection: warehouse, table: sales }
      addColumns:
        source_file: $$FILENAME

  - name: Archive
    copy:
      from: { path: landing/store_sales/, files: "@activity('List').output.childItems" }
      to: archive/store_sales/@{formatDateTime(pipeline().ScheduledTime, 'yyyy-MM-dd')}/
      deleteSource: true

  - name: Alert
    dependsOn: failure
    web:
      url: "@pipeline().parameters.webhook_url"
      method: POST
      body:
        text: "Loading the stores' sales failed. The files that were not archived are still in landing/store_sales/."
