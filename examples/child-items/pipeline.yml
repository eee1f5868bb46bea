# yaml-language-server: $schema=../../schema/pipeline.json
name: child-items
description: Lists a folder and copies each file in it.

steps:
  - name: List input
    getMetadata:
      from: input/
      fields: [childItems]

  - name: Each child
    forEach:
      items: "@activity('List input').output.childItems"
      steps:
        - name: Copy child
          copy:
            from: input/@{item().name}
            to: output/
