import { testCases } from './cases.js';

testCases([
  {
    name: 'retry gives each file one row, however many tries it took',
    pipeline: `
      parameters: { files: { type: array, default: [a.csv, gone.csv] } }
      steps:
        - retry: 2
          retryInterval: 1ms
          forEach: { items: "@pipeline().parameters.files", steps: [{ copy: { from: "in/@{item()}", to: out/ } }] }`,
    fails: 'gone.csv',
    rows: ['in/a.csv copied', 'in/gone.csv failed'],
    failedItems: ['gone.csv'],
  },
  {
    name: 'a try that succeeds leaves no trace of the failed one',
    pipeline: `
      parameters: { files: { type: array, default: [a.csv, late.csv] } }
      variables: { log: [] }
      steps:
        - retry: 1
          retryInterval: 1ms
          forEach:
            items: "@pipeline().parameters.files"
            steps:
              - appendVariable: { log: "@item()" }
              - { name: Copy, copy: { from: "in/@{item()}", to: out/ } }
              - { dependsOn: failure, copy: { from: in/b.csv, to: in/late.csv } }`,
    steps: { Copy: 'Succeeded' },
    rows: ['in/a.csv copied', 'in/b.csv copied', 'in/late.csv copied'],
    failedItems: [],
    variables: { log: ['a.csv', 'late.csv'] },
  },
  {
    name: 'a retried move does not miss the files that it has moved',
    pipeline: `
      steps:
        - { retry: 1, retryInterval: 1ms, copy: { from: { path: in/, files: [a.csv, gone.csv] }, to: out/, deleteSource: true } }`,
    fails: 'gone.csv',
    rows: ['in/a.csv moved', 'in/gone.csv failed'],
  },
  {
    name: 'retries nest, and each makes one try more than its number',
    pipeline: `
      variables: { tries: 0, log: [] }
      steps:
        - retry: 1
          retryInterval: 0s
          ifCondition:
            condition: true
            then:
              - retry: 2
                retryInterval: 0s
                ifCondition:
                  condition: true
                  then:
                    - setVariable: { tries: "@add(variables('tries'), 1)" }
                    - appendVariable: { log: "@variables('tries')" }
                    - fail: { message: boom }`,
    fails: 'boom',
    variables: { tries: 6, log: [6] },
  },
  {
    name: "a retry takes back its own appends, and keeps a sibling's",
    pipeline: `
      variables: { log: [] }
      steps:
        - retry: 1
          retryInterval: 0s
          ifCondition:
            condition: true
            then:
              - appendVariable: { log: retried }
              - copy: { from: in/a.csv, to: out/ }
              - waitFor: { from: out/b.csv, interval: 5ms }
              - fail: { message: boom }
        - { dependsOn: [], waitFor: { from: out/a.csv, interval: 5ms } }
        - appendVariable: { log: sibling }
        - copy: { from: in/b.csv, to: out/ }`,
    fails: 'boom',
    variables: { log: ['sibling', 'retried'] },
  },
  {
    name: 'a retry forgets the branch that an earlier try took',
    pipeline: `
      variables: { first: true, seen: "" }
      steps:
        - retry: 1
          retryInterval: 0s
          ifCondition:
            condition: "@variables('first')"
            then: [{ setVariable: { first: false } }, { name: Broken, fail: { message: boom } }]
        - setVariable: { seen: "@activity('Broken').status" }`,
    variables: { seen: 'Skipped' },
  },
  {
    name: 'a time-out aborts the work under it, and a handler still runs',
    pipeline: `
      parameters: { files: { type: array, default: [a.csv, b.csv] } }
      steps:
        - name: Loop
          timeout: 30ms
          forEach:
            items: "@pipeline().parameters.files"
            batchCount: 1
            steps:
              - { name: Slow, continueOnError: true, wait: 1h }
              - copy: { from: "in/@{item()}", to: out/ }
        - { name: Alert, dependsOn: failure, wait: 0s }`,
    fails: 'Timed out after 30ms',
    steps: { Loop: 'Failed', Slow: 'Cancelled', Alert: 'Succeeded' },
    rows: ['in/a.csv notRun', 'in/b.csv notRun'],
    failedItems: ['a.csv', 'b.csv'],
    written: [],
  },
  {
    name: 'a time-out stops a loop that never waits',
    pipeline: `
      variables: { n: 0 }
      steps: [{ timeout: 30ms, until: { condition: false, steps: [{ setVariable: { n: 1 } }] } }]`,
    fails: 'Timed out after 30ms',
  },
  {
    name: 'a time-out reaches into a child, and into the pause between its tries',
    pipeline: `
      steps: [{ timeout: 30ms, executePipeline: { pipeline: child.yml } }]`,
    beside: {
      'child.yml': `
      steps: [{ retry: 5, retryInterval: 1h, fail: { message: boom } }]`,
    },
    fails: 'Timed out after 30ms',
  },
  {
    name: 'each try has a time-out of its own',
    pipeline: `
      variables: { pause: 1h }
      steps:
        - timeout: 500ms
          retry: 1
          retryInterval: 0s
          ifCondition:
            condition: "@equals(variables('pause'), '1h')"
            then: [{ setVariable: { pause: none } }, { wait: 1h }]
            else: [{ name: Second, wait: 1ms }]`,
    steps: { Second: 'Succeeded' },
  },
]);
