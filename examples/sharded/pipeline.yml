# yaml-language-server: $schema=../../schema/pipeline.json
name: sharded
description: Copies every store's files. Each shard takes its share of the names.
steps:
  - name: Copy sales
    copy:
      from: { path: landing/store_sales/, wildcard: "*.csv" }
      to: raw/sales/
      shard: true
