/** Every test row has a unique id of the form `row-NAME`, so it can be found in a file of any text format. */
export interface Row {
  readonly id: string;
  readonly qty: string;
}

/** A `qty` that is no integer. */
export const BAD = 'BAD';

/** The `expect` setting that a bad row breaks. */
export const INTEGER_QTY = { columns: { qty: 'integer' } };

export function isGood({ qty }: Row): boolean {
  return qty !== BAD;
}

export function toCsv(rows: readonly Row[]): string {
  return `id,qty\n${rows.map(({ id, qty }) => `${id},${qty}\n`).join('')}`;
}

export function toJsonLines(rows: readonly Row[]): string {
  return rows.map(({ id, qty }) => `${JSON.stringify({ id, qty })}\n`).join('');
}

/** The rows in CSV, JSON Lines or a rejects file, in order and with any repeats. */
export function rowsIn(text = ''): Row[] {
  return [...text.matchAll(/(row-\w+)\W+(?:qty\W+)?(\w+)/g)].map(([, id = '', qty = '']) => ({ id, qty }));
}

export function idsIn(text?: string): string[] {
  return rowsIn(text).map(({ id }) => id);
}
