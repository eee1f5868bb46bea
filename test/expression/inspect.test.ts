import { expect, test } from '@jest/globals';
import { inspectTemplate, parseTemplate } from '../../src/expression/index.js';

const inspect = (text) => inspectTemplate(parseTemplate(text));

test('reports every bad call at once, in order', () => {
  expect(inspect('@{toUper(add(1))}/@{item()[concat()]}').problems).toEqual([
    { offset: 2, message: 'There is no function "toUper". Did you mean "toUpper"?' },
    { offset: 9, message: 'add(a, b) takes 2 arguments, but it is given 1.' },
    { offset: 27, message: 'concat(value, ...) takes at least 1 argument, but it is given 0.' },
  ]);
});

test.each([
  ['raw/@item()', 4, 'raw/@{item()}'],
  ['raw/@item().name.csv', 4, 'raw/@{item().name}.csv'],
  ['a/@pipeline().parameters.x/@utcnow()/', 2, 'a/@{pipeline().parameters.x}/@{utcnow()}/'],
  ["@@{a}/@{1}/@concat('@item()')", 11, "@@{a}/@{1}/@{concat('@item()')}"],
  ['raw/@item(', 4, '@{item(...)}'],
])('shows the fix for %s', (text, offset, fixed) => {
  expect(inspect(text).problems.map((problem) => [problem.offset, problem.message.split('Write: ')[1]])).toEqual([
    [offset, fixed],
  ]);
});

test.each(['ops@example.com', 'a@nothing()', '@@item()', 'a/@@item()', 'a@@{item()}', "@{'@item()'}", 'a/@item'])(
  'accepts %s',
  (text) => expect(inspect(text).problems).toEqual([]),
);

test('lists references with their literal properties', () => {
  expect(inspect("@Activity('read').output?['value'][variables(item())].name").references).toEqual([
    {
      accessor: 'activity',
      offset: 1,
      argument: { text: 'read', offset: 10 },
      members: [
        { name: 'output', offset: 18, optional: false },
        { name: 'value', offset: 26, optional: true },
      ],
    },
    { accessor: 'variables', offset: 35, members: [] },
    { accessor: 'item', offset: 45, members: [] },
  ]);
});
