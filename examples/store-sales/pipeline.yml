# yaml-language-server: $schema=../../schema/pipeline.json
name: store-sales
description: Copies each store's nightly sales file from landing to raw.

parameters:
  store_files:
    type: array
    description: The files to copy
    default:
      - store_ST001_sales.csv
      - store_ST002_sales.csv
      - store_ST003_sales.csv
      - store_ST004_sales.csv
      - store_ST005_sales.csv
      - store_ST006_sales.csv
      - store_ST007_sales.csv
      - store_ST008_sales.csv
      - store_ST009_sales.csv
      - store_ST010_sales.csv

datasets:
  landing_sales:
    parameters: [file_name]
    path: landing/store_sales/@{dataset().file_name}
  raw_sales:
    parameters: [file_name]
    path: raw/sales/@{dataset().file_name}

steps:
  - name: Each store
    forEach:
      items: "@pipeline().parameters.store_files"
      batchCount: 4
      steps:
        - name: Copy sales
          copy:
            from:
              dataset: landing_sales
              with: { file_name: "@item()" }
            to:
              dataset: raw_sales
              with: { file_name: "@item()" }
