import { parseJson, parseNumber } from '../core/json.js';
import type { Value } from '../core/value.js';
import { badData, type Cell, explain, type Table } from './table.js';

/** Each row as an object, for expressions to read. It gives the rows above a bad one before it throws. */
export async function* valuesOf({ columns, batches }: Table): AsyncGenerator<readonly Value[]> {
  const names = columns.map(({ name }) => name);
  // Copies of one template share a layout, and have even `__proto__` as a key of their own.
  const template: Record<string, Value> = Object.fromEntries(names.map((name) => [name, null]));
  for await (const { rows, bad, lineOf } of batches) {
    const [fault] = bad;
    yield (fault ? rows.filter((_, index) => lineOf(index) < fault.line) : rows).map((row) => {
      const value = { ...template };
      for (let index = 0; index < names.length; index++) value[names[index] as string] = cellValue(row[index]);
      return value;
    });
    if (fault) throw badData(fault.line, explain(fault));
  }
}

/** A decimal stays text, because an expression's only other choice is a float. */
function cellValue(cell: Cell): Value {
  if (typeof cell !== 'object' || cell === null) return cell === undefined ? '' : cell;
  const { type, text } = cell;
  if (type === 'json' || type === 'boolean') return parseJson(text);
  const number = type === 'integer' || type === 'double' ? parseNumber(text) : undefined;
  if (type === 'double' && Number.isFinite(Number(number))) return Number(number);
  return typeof number === 'bigint' ? number : text;
}
