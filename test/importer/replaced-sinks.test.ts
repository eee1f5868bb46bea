import { activity, call, copy, dataset, dynamic, type Export, imported, main, reference } from './builders.js';

const DATASETS: Export = {
  'dataset/Other': dataset('Binary', { container: 'other' }),
  'dataset/A': dataset('Binary', { container: 'in', fileName: 'a.csv' }),
  'dataset/B': dataset('Binary', { container: 'in', fileName: 'b.csv' }),
};
const from = (source: string, sink = 'Out', reading = {}) => ({
  ...copy(reading),
  name: `${source} to ${sink}`,
  inputs: [reference(source)],
  outputs: [reference(sink)],
});
const remove = (name: string, storeSettings = {}) =>
  activity('Delete', 'Delete', { dataset: reference(name), storeSettings });
const either = (yes: object, no: object) =>
  activity('If', 'IfCondition', { expression: dynamic('@true'), ifTrueActivities: [yes], ifFalseActivities: [no] });
const child = (...activities: object[]): Export => ({ 'pipeline/Child': { activities } });

test.each<[string, Export, string[]]>([
  ['a plain copy', main(copy()), ['']],
  ['a move', main(copy({ deleteFilesAfterCompletion: true })), ['update']],
  ['a copy, then a delete of its sources', main(copy(), remove('In')), ['update']],
  ['a delete, then a copy', main(remove('In'), copy()), ['']],
  ['a delete elsewhere', main(copy(), remove('Other')), ['']],
  ['a delete of old files', main(copy(), remove('In', { modifiedDatetimeEnd: '2020-01-01T00:00:00Z' })), ['']],
  ['a delete in a child', { ...main(copy(), call('Child')), ...child(remove('In')) }, ['update']],
  ['a delete in the caller', { ...main(call('Child'), remove('In')), ...child(copy()) }, ['update']],
  ['two folders into one', main(from('In'), from('Other')), ['', 'overwrite']],
  ['one folder into two', main(from('In'), from('In', 'Other')), ['', '']],
  ['two names into one folder', main(from('A'), from('B')), ['', '']],
  [
    'two kinds of file into one folder',
    main(from('In', 'Out', { wildcardFileName: '*.csv' }), from('Other', 'Out', { wildcardFileName: '*.json' })),
    ['', ''],
  ],
  ['two branches into one folder', main(either(from('In'), from('Other'))), ['', '']],
  ["a child into its caller's folder", { ...main(copy(), call('Child')), ...child(from('Other')) }, ['overwrite', '']],
])('ifExists for %s', async (_, objects, stated) => {
  const { written, pipelinesLeftOut } = await imported({ ...DATASETS, ...objects });
  expect(pipelinesLeftOut).toEqual([]);
  const text = `${written['Child.yml'] ?? ''}${written['Main.yml']}`;
  const copies = text.split(/^ +copy:$/m).slice(1);
  expect(copies.map((step) => /ifExists: (\w+)/.exec(step)?.[1] ?? '')).toEqual(stated);
  expect(text).not.toContain('force');
});
