# yaml-language-server: $schema=../../schema/pipeline.json
name: wait-for-stores
description: Waits until all ten stores' files have arrived, and then copies them.

parameters:
  patience:
    type: string
    description: How long to wait for the last file
    default: 2h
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
  - name: Wait for every store
    timeout: "@pipeline().parameters.patience"
    waitFor:
      from:
        path: landing/store_sales/
        files: "@pipeline().parameters.store_files"
      # An empty file does not count as arrived.
      minimumSize: 1
      interval: 30s

  - name: Copy sales
    copy:
      from:
        path: landing/store_sales/
        files: "@pipeline().parameters.store_files"
      to: raw/sales/
