# yaml-language-server: $schema=../../schema/pipeline.json
name: check-and-merge
description: Checks the ten stores' files, sets bad rows aside, and merges the rest into one dated Parquet file.

parameters:
  run_date:
    type: string
    description: The business date, as yyyy-MM-dd
    default: "@formatDateTime(pipeline().ScheduledTime, 'yyyy-MM-dd')"
  store_files:
    type: array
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

steps:
  - name: Check and merge
    copy:
      from:
        path: landing/store_sales/
        files: "@pipeline().parameters.store_files"
      to: raw/sales/sales_@{pipeline().parameters.run_date}.parquet
      merge: true
      expect:
        minRows: 1
        columns:
          order_id: { required: true }
          quantity: { required: true }
          unit_price: { required: true }
          order_date: { required: true }
      columns:
        order_id: order_id
        store_id: store_id
        product_name: product_name
        category: category
        quantity: { type: integer }
        unit_price: { type: decimal, format: "0.00" }
        order_date: { type: date }
      addColumns:
        source_file: $$FILENAME
      rejects: raw/rejects/sales_@{pipeline().parameters.run_date}.csv
