import type { Setting } from '../workload.js';

/** A value as CSV spells it, before quoting. Decimals have two places. */
export type Cell = string | null;
export type Type = 'string' | 'integer' | 'decimal' | 'date';

export interface Column {
  readonly name: string;
  readonly type: Type;
}

interface GeneratedColumn extends Column {
  /** `row` counts across the files. */
  cell(row: number, file: number): Cell;
}

export interface Sample {
  readonly columns: readonly GeneratedColumn[];
  readonly files: number;
  readonly rowsPerFile: number;
  /** Whether an empty text cell stands for null. */
  readonly hasNulls?: boolean;
}

type Random = Setting['random'];

const PRODUCTS = ['Basmati Rice 5kg', 'TV 43", black', 'Amul Butter 500g', 'Colgate Toothpaste', 'Filter\nCoffee'];
const TYPES: readonly Type[] = ['string', 'integer', 'decimal', 'date'];
const DAYS = Array.from({ length: 20_000 }, (_, day) => new Date(day * 86_400_000).toISOString().slice(0, 10));
const ROW_NUMBER: GeneratedColumn = { name: 'id', type: 'integer', cell: (row) => `${row}` };

const pick = (random: Random, values: readonly string[]): string => values[random(values.length)] as string;
const amount = (random: Random, below: number): string => `${random(below)}.${random(10)}${random(10)}`;

/** Columns of each type in turn, whose cells are null `nullPercent` times in a hundred. */
function mixedColumns(random: Random, count: number, nullPercent: number): GeneratedColumn[] {
  const values: Record<Type, () => string> = {
    string: () => `SKU${random(5000)}`,
    integer: () => `${random(100_000)}`,
    decimal: () => amount(random, 9000),
    date: () => pick(random, DAYS),
  };
  return Array.from({ length: count }, (_, index) => {
    const type = TYPES[index % TYPES.length] as Type;
    const value = values[type];
    return { name: `c${index}`, type, cell: () => (random(100) < nullPercent ? null : value()) };
  });
}

/** Short cells, most of which repeat. */
export function sales({ scaled, random }: Setting): Sample {
  return {
    files: 10,
    rowsPerFile: scaled(200_000),
    columns: [
      { name: 'order_id', type: 'string', cell: (row) => `ORD${row}` },
      { name: 'store_id', type: 'string', cell: (_, file) => `ST00${file}` },
      { name: 'product_name', type: 'string', cell: () => pick(random, PRODUCTS) },
      { name: 'category', type: 'string', cell: () => 'Grocery' },
      { name: 'quantity', type: 'integer', cell: () => `${random(50)}` },
      { name: 'unit_price', type: 'decimal', cell: () => `${random(9000)}.00` },
      { name: 'order_date', type: 'date', cell: () => '2024-01-15' },
    ],
  };
}

/** Reviews of about 1.2 KB, with commas, quotes, line breaks and characters outside ASCII. */
export function longText({ scaled, random }: Setting): Sample {
  const words = Array.from({ length: 5000 }, () => random(36 ** (2 + random(5))).toString(36));
  const endings = ['. ', '. ', '. ', ', ', ', ', '.\n', ' "fresh". ', ' café. ', ' ₹299. ', ' चावल. '];
  const sentences = Array.from(
    { length: 50_000 },
    () => Array.from({ length: 4 + random(16) }, () => pick(random, words)).join(' ') + pick(random, endings),
  );
  const text = (count: number): string => `${Array.from({ length: count }, () => pick(random, sentences)).join('')}End`;
  return {
    files: 1,
    rowsPerFile: scaled(100_000),
    columns: [
      ROW_NUMBER,
      { name: 'title', type: 'string', cell: () => text(1) },
      { name: 'review', type: 'string', cell: () => text(1 + random(38)) },
    ],
  };
}

/** Hardly a cell repeats, so dictionaries and caches of parsed values do not help. */
export function distinctValues({ scaled, random }: Setting): Sample {
  const hex = (): string => (2 ** 24 + random(2 ** 24)).toString(16).slice(1);
  return {
    files: 1,
    rowsPerFile: scaled(1_400_000),
    columns: [
      { name: 'token', type: 'string', cell: () => hex() + hex() + hex() + hex() },
      { name: 'email', type: 'string', cell: (row) => `${hex()}.${row}@example.com` },
      { name: 'account', type: 'integer', cell: () => `${random(1e9) * 1e6 + random(1e6)}` },
      { name: 'balance', type: 'decimal', cell: () => amount(random, 1e9) },
      { name: 'opened', type: 'date', cell: () => pick(random, DAYS) },
    ],
  };
}

export function manyNulls({ scaled, random }: Setting): Sample {
  const columns = [ROW_NUMBER, ...mixedColumns(random, 20, 80)];
  return { files: 1, rowsPerFile: scaled(2_000_000), columns, hasNulls: true };
}

export function manyColumns({ scaled, random }: Setting): Sample {
  return { files: 1, rowsPerFile: scaled(30_000), columns: mixedColumns(random, 500, 0) };
}
