import { expect, test } from '@jest/globals';
import { runInProcess } from '../support/engine.js';
import { testCases } from './cases.js';

testCases([
  {
    name: 'a failed item does not stop the others',
    pipeline: `
      parameters: { files: { type: array } }
      steps:
        - forEach:
            items: "@pipeline().parameters.files"
            sequential: true
            failFast: false
            steps: [{ copy: { from: "in/@{item()}", to: out/ } }]`,
    files: 'a.csv,gone.csv,b.csv,lost.csv',
    fails: '2 of 4 items',
    rows: ['in/a.csv copied', 'in/b.csv copied', 'in/gone.csv failed', 'in/lost.csv failed'],
    failedItems: ['gone.csv', 'lost.csv'],
  },
  {
    name: 'failFast lists the rest as not run',
    pipeline: `
      parameters: { files: { type: array } }
      steps:
        - forEach:
            items: "@pipeline().parameters.files"
            sequential: true
            failFast: true
            steps: [{ copy: { from: "in/@{item()}", to: out/ } }]`,
    files: 'a.csv,gone.csv,b.csv',
    fails: 'gone.csv',
    rows: ['in/a.csv copied', 'in/b.csv notRun', 'in/gone.csv failed'],
    failedItems: ['gone.csv', 'b.csv'],
    written: ['a.csv'],
  },
  {
    name: 'a loop whose own setting fails lists its items as not run',
    pipeline: `
      parameters: { files: { type: array } }
      steps:
        - forEach:
            items: "@pipeline().parameters.files"
            sequential: true
            failFast: "@json('7')"
            steps: [{ copy: { from: "in/@{item()}", to: out/ } }]`,
    files: 'a.csv,b.csv',
    fails: 'true or false',
    rows: ['in/a.csv notRun', 'in/b.csv notRun'],
    failedItems: ['a.csv', 'b.csv'],
  },
  {
    name: 'an empty loop fails',
    pipeline: `
      steps: [{ forEach: { items: "@json('[]')", steps: [{ wait: 0s }] } }]`,
    fails: 'allowEmpty',
  },
  {
    name: 'allowEmpty lets it succeed',
    pipeline: `
      steps: [{ forEach: { items: "@json('[]')", allowEmpty: true, steps: [{ name: A, wait: 0s }] } }]`,
    steps: { A: 'Skipped' },
  },
  {
    name: 'items that are null fail, even under allowEmpty',
    pipeline: `
      steps: [{ forEach: { items: "@json('null')", allowEmpty: true, steps: [{ wait: 0s }] } }]`,
    fails: 'not null',
  },
  {
    name: 'nested loops read the outer item, and append in item order',
    pipeline: `
      variables: { log: [] }
      steps:
        - name: Outer
          forEach:
            items: "30ms, 0ms"
            steps:
              - wait: "@item()"
              - forEach:
                  items: [20ms, 1ms]
                  steps: [{ wait: "@item()" }, { appendVariable: { log: "@{items('Outer')} @{item()}" } }]`,
    variables: { log: ['30ms 20ms', '30ms 1ms', '0ms 20ms', '0ms 1ms'] },
  },
  {
    name: 'each parallel iteration keeps what it set, and its own step results',
    pipeline: `
      variables: { mine: "", log: [] }
      steps:
        - forEach:
            items: [20ms, 0ms]
            steps:
              - setVariable: { mine: "@item()" }
              - { name: Own, filter: { items: ["@item()"], condition: true } }
              - wait: "@item()"
              - appendVariable: { log: "@{variables('mine')} @{activity('Own').output.value[0]}" }`,
    variables: { log: ['20ms 20ms', '0ms 0ms'], mine: '' },
  },
  {
    name: 'a sequential loop shares its variables',
    pipeline: `
      variables: { sum: 0 }
      steps:
        - forEach: { items: [1, 2, 3], sequential: true, steps: [{ setVariable: { sum: "@add(variables('sum'), item())" } }] }`,
    variables: { sum: 6 },
  },
  {
    name: 'a loop may append to the variable that it loops over',
    pipeline: `
      variables: { log: [1, 2] }
      steps: [{ forEach: { items: "@variables('log')", sequential: true, steps: [{ appendVariable: { log: "@item()" } }] } }]`,
    variables: { log: [1, 2, 1, 2] },
  },
  {
    name: 'an item stays as it was when the loop began',
    pipeline: `
      variables: { log: [1], sizes: [] }
      steps:
        - forEach:
            items: "@createArray(variables('log'))"
            sequential: true
            steps: [{ appendVariable: { log: 2 } }, { appendVariable: { sizes: "@length(item())" } }]`,
    variables: { sizes: [1] },
  },
  {
    name: 'the pool is shared, so a slow item holds up no other',
    pipeline: `
      steps:
        - timeout: 20s
          forEach:
            items: [c.csv, a.csv, b.csv]
            batchCount: 2
            steps:
              - { if: "@equals(item(), 'c.csv')", waitFor: { from: out/b.csv, interval: 5ms } }
              - copy: { from: "in/@{item()}", to: out/ }`,
    written: ['a.csv', 'b.csv', 'c.csv'],
  },
  {
    name: 'steps that a failure cuts off list their files as not run',
    pipeline: `
      parameters: { files: { type: array, default: [a.csv] } }
      steps:
        - fail: { message: boom }
        - forEach: { items: "@pipeline().parameters.files", steps: [{ copy: { from: "in/@{item()}", to: out/ } }] }
        - until: { condition: true, steps: [{ copy: { from: in/b.csv, to: out/ } }] }
        - executePipeline: { pipeline: child.yml }
        - { if: false, copy: { from: in/empty.csv, to: out/ } }`,
    beside: {
      'child.yml': `
      steps: [{ copy: { from: in/c.csv, to: out/ } }]`,
    },
    fails: 'boom',
    rows: ['in/a.csv notRun', 'in/b.csv notRun', 'in/c.csv notRun'],
    failedItems: ['a.csv'],
    written: [],
  },
]);

const SET = '{ setVariable: { v: "@item()" } }';
const READ = `{ wait: "@variables('v')" }`;

test.each([
  ['after the loop', `[{ forEach: { items: [0s], steps: [${SET}] } }, ${READ}]`],
  ['before the iteration sets it', `[{ forEach: { items: [0s], steps: [${READ}, ${SET}] } }]`],
])('a variable that a parallel loop sets cannot be read %s', async (_, steps) => {
  await expect(runInProcess(`variables: { v: 0s }\nsteps: ${steps}`)).rejects.toMatchObject({
    kind: 'invalid',
    context: { diagnostics: [{ message: expect.stringContaining('sequential: true') }] },
  });
});
