import { open, read, tableOf, WRITTEN_FORMATS, write } from './tables.js';

describe.each(WRITTEN_FORMATS)('%s', (format) => {
  const namesOf = (width) => Array.from({ length: width }, (_, index) => `c${index}`);
  const fileOf = (names) =>
    write(
      format,
      tableOf(
        names.map((name) => ({ name, type: 'string' })),
        [names, names],
      ),
    );

  test('reads 16,384 columns', async () => {
    const names = namesOf(16_384);
    const { columns, rows } = await read(format, await fileOf(names));
    expect([columns.map(({ name }) => name), ...rows].map(String)).toEqual(Array(3).fill(String(names)));
  });

  test('refuses one more', async () => {
    await expect(open(format, await fileOf(namesOf(16_385)))).rejects.toMatchObject({
      kind: 'limit',
      message: 'It has more than the limit of 16384 columns.',
    });
  });
});

test('the limit counts the keys of all JSON records together', async () => {
  const text = Array.from({ length: 16_385 }, (_, index) => `{"c${index}":1}\n`).join('');
  for (const format of ['json', 'jsonl']) await expect(open(format, text)).rejects.toThrow('limit of 16384 columns');
});
