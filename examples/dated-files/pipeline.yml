# yaml-language-server: $schema=../../schema/pipeline.json
name: dated-files
description: Copies one day's sales files to a folder named after that day.

parameters:
  run_date:
    type: string
    description: The business date, as yyyy-MM-dd
    default: "2024-01-15"
  stores:
    type: array
    default: [ST001, ST002]

variables:
  date_stamp: ""

steps:
  - name: Stamp the date
    setVariable:
      date_stamp: "@formatDateTime(pipeline().parameters.run_date, 'yyyyMMdd')"

  - name: Each store
    forEach:
      items: "@pipeline().parameters.stores"
      steps:
        - name: Copy sales
          copy:
            from: landing/store_sales/store_@{item()}_sales_@{variables('date_stamp')}.csv
            to: raw/sales/@{formatDateTime(pipeline().parameters.run_date, 'yyyy/MM/dd')}/
