# yaml-language-server: $schema=../../schema/pipeline.json
name: control-file
description: Copies each container that the control file lists to its sink container.

steps:
  - name: Read control file
    lookup:
      from: metadata/controlfile.csv

  - name: Each container
    forEach:
      items: "@activity('Read control file').output.value"
      steps:
        - name: Copy container
          copy:
            # The final / makes each path a folder.
            from: "@{item().Source_Container}/"
            to: "@{item().Sink_Container}/"
