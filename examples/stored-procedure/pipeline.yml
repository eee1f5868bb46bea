# yaml-language-server: $schema=../../schema/pipeline.json
name: stored-procedure
description: Calls a procedure once for each fruit, first in sequence and then in parallel.

parameters:
  fruits:
    type: string
    description: Names, separated by commas
    default: Apple,Banana,Cherry,Mango

connections:
  warehouse: { env: WAREHOUSE_URL }

steps:
  - name: In sequence
    forEach:
      items: "@pipeline().parameters.fruits"
      sequential: true
      steps:
        - storedProcedure:
            connection: warehouse
            procedure: insert_fruit
            parameters:
              FruitName: "@item()"

  - name: In parallel
    forEach:
      items: "@pipeline().parameters.fruits"
      batchCount: 4
      steps:
        - storedProcedure:
            connection: warehouse
            procedure: insert_fruit
            parameters:
              FruitName: "@item()"
