# yaml-language-server: $schema=../../schema/pipeline.json
name: failed-files
description: Copies each store's file, and leaves a request for each one that failed. The run still fails.

parameters:
  store_files:
    type: array
    default: [store_ST001_sales.csv, store_ST002_sales.csv, store_ST003_sales.csv]

steps:
  - name: Each store
    forEach:
      items: "@pipeline().parameters.store_files"
      steps:
        - name: Copy sales
          copy:
            from: landing/store_sales/@{item()}
            to: raw/sales/

  - name: Each failed file
    dependsOn: { Each store: Failed }
    forEach:
      items: "@activity('Each store').output.failedItems"
      steps:
        - name: Ask for it again
          copy:
            from: landing/templates/resend.txt
            to: raw/resend/@{item()}.txt
