import { testCases } from './cases.js';

testCases([
  {
    name: 'lookup feeds filter',
    pipeline: `
      variables: { kept: [], count: 0 }
      steps:
        - { name: Rows, lookup: { from: { path: in/, files: [a.csv, b.csv, c.csv] } } }
        - { name: Odd, filter: { items: "@activity('Rows').output.value", condition: "@not(equals(item().id, '2'))" } }
        - setVariable: { kept: "@activity('Odd').output.value", count: "@activity('Odd').output.count" }`,
    variables: { kept: [{ id: '1' }, { id: '3' }], count: 2 },
  },
  {
    name: 'getMetadata describes a file, and one that is missing',
    pipeline: `
      variables: { seen: [] }
      steps:
        - { name: A, getMetadata: { from: in/a.csv, fields: [size, itemName, itemType] } }
        - { name: Gone, getMetadata: { from: in/gone.csv, fields: [exists] } }
        - setVariable: { seen: ["@activity('A').output", "@activity('Gone').output.exists"] }`,
    variables: { seen: [{ size: 5, itemName: 'a.csv', itemType: 'File' }, false] },
  },
  {
    name: 'ifCondition runs one branch, and the other reads as skipped',
    pipeline: `
      variables: { other: "" }
      steps:
        - ifCondition: { condition: "@less(2, 1)", then: [{ name: T, wait: 0s }], else: [{ name: E, wait: 0s }] }
        - setVariable: { other: "@activity('T').status" }`,
    steps: { T: 'Skipped', E: 'Succeeded' },
    variables: { other: 'Skipped' },
  },
  {
    name: 'a condition that is not a boolean fails',
    pipeline: `
      steps: [{ ifCondition: { condition: "@concat('ye', 's')", then: [{ wait: 0s }] } }]`,
    fails: 'true or false',
  },
  {
    name: 'switch matches text, numbers and booleans, and else takes the default',
    pipeline: `
      variables: { log: [] }
      steps:
        - forEach:
            items: [a, A, 1, true, constructor]
            steps:
              - switch:
                  on: "@item()"
                  cases:
                    a: [{ appendVariable: { log: letter } }]
                    1: [{ appendVariable: { log: number } }]
                    true: [{ appendVariable: { log: boolean } }]
                  default: [{ appendVariable: { log: other } }]`,
    variables: { log: ['letter', 'other', 'number', 'boolean', 'other'] },
  },
  {
    name: 'until runs once before it tests',
    pipeline: `
      steps: [{ until: { condition: true, steps: [{ name: Pass, wait: 0s }] } }]`,
    steps: { Pass: 'Succeeded' },
  },
  {
    name: 'until succeeds when its last pass does',
    pipeline: `
      variables: { n: 0 }
      steps:
        - until:
            condition: "@equals(variables('n'), 3)"
            steps:
              - setVariable: { n: "@add(variables('n'), 1)" }
              - { if: "@less(variables('n'), 3)", fail: { message: not yet } }`,
    variables: { n: 3 },
  },
  {
    name: 'until reports a failed file once, and not at all if a later pass copies it',
    pipeline: `
      parameters: { files: { type: array, default: [late.csv] } }
      steps:
        - until:
            condition: "@equals(activity('Copy').status, 'Succeeded')"
            steps:
              - { continueOnError: true, copy: { from: in/gone.csv, to: out/ } }
              - { name: Copy, copy: { from: { path: in/, files: "@pipeline().parameters.files" }, to: out/ } }
              - { dependsOn: { Copy: Failed }, copy: { from: in/a.csv, to: in/late.csv } }`,
    rows: ['in/a.csv copied', 'in/gone.csv failed', 'in/late.csv copied'],
    failedItems: [],
  },
  {
    name: 'until fails when its last pass does',
    pipeline: `
      steps: [{ until: { condition: true, steps: [{ fail: { message: boom } }] } }]`,
    fails: 'boom',
  },
  {
    name: 'fail gives its message and code to later steps',
    pipeline: `
      variables: { error: {} }
      steps:
        - { name: A, fail: { message: "no @{add(1, 1)}", errorCode: E42 } }
        - { dependsOn: failure, setVariable: { error: "@activity('A').error" } }`,
    fails: 'no 2',
    variables: { error: { message: 'no 2', errorCode: 'E42' } },
  },
  {
    name: 'waitFor names the files that are missing or too small',
    pipeline: `
      steps:
        - timeout: 500ms
          waitFor: { from: { path: in/, files: [a.csv, empty.csv, gone.csv] }, minimumSize: 1, interval: 10ms }`,
    fails: 'Still missing: in/empty.csv (only 0 bytes)',
  },
  {
    name: 'a child has its own variables, takes parameters and returns a value',
    pipeline: `
      variables: { log: [] }
      steps:
        - forEach:
            items: [a.csv, b.csv]
            steps:
              - { name: Call, executePipeline: { pipeline: child.yml, parameters: { file: "@item()" } } }
              - appendVariable: { log: "@activity('Call').output.pipelineReturnValue.seen" }`,
    beside: {
      'child.yml': `
      parameters: { file: { type: string } }
      variables: { log: [own] }
      steps:
        - copy: { from: "in/@{pipeline().parameters.file}", to: out/ }
        - appendVariable: { log: "@pipeline().parameters.file" }
        - setVariable: { pipelineReturnValue: { seen: "@variables('log')" } }`,
    },
    variables: {
      log: [
        ['own', 'a.csv'],
        ['own', 'b.csv'],
      ],
    },
    written: ['a.csv', 'b.csv'],
  },
  {
    name: "a child's failure fails its caller",
    pipeline: `
      steps: [{ name: Call, executePipeline: { pipeline: child.yml } }, { name: Next, wait: 0s }]`,
    beside: {
      'child.yml': `
      steps: [{ fail: { message: boom } }]`,
    },
    fails: 'boom',
    steps: { Call: 'Failed', Next: 'Skipped' },
  },
  {
    name: 'a value that holds an expression stays data',
    pipeline: `
      parameters: { text: { type: string } }
      variables: { kept: "", log: [] }
      steps:
        - setVariable: { kept: "@pipeline().parameters.text" }
        - forEach:
            items: "@createArray(variables('kept'))"
            steps:
              - { name: Call, executePipeline: { pipeline: child.yml, parameters: { text: "@item()" } } }
              - appendVariable: { log: "@activity('Call').output.pipelineReturnValue" }
              - copy: { from: in/a.csv, to: "out/@{item()}" }`,
    beside: {
      'child.yml': `
      parameters: { text: { type: string } }
      steps: [{ setVariable: { pipelineReturnValue: "@{pipeline().parameters.text}" } }]`,
    },
    parameters: { text: '@{add(1,2)}@@' },
    variables: { log: ['@{add(1,2)}@@'] },
    written: ['@{add(1,2)}@@'],
  },
]);
