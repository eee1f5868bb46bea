import { badData, type Cell, type Column, type ColumnType, columnKey, type Typed } from '../table.js';

/** The most digits that a decimal has in Parquet and in SQL. */
const WIDEST_DECIMAL = 38;
const DIGITS_OF_A_DOUBLE = 15;
const NUMBERS: readonly ColumnType[] = ['integer', 'decimal', 'double'];

/** What the values of one key have been so far. */
class Survey {
  readonly name: string;
  private type: ColumnType | undefined;
  private wholeDigits = 0;
  private scale = 0;
  private fitsDouble = true;

  constructor(name: string) {
    this.name = name;
  }

  get column(): Column {
    const { name, type = 'string', scale } = this;
    if (type === 'decimal')
      return this.wholeDigits + scale > WIDEST_DECIMAL ? { name, type: 'string' } : { name, type, scale };
    return { name, type: type === 'double' && !this.fitsDouble ? 'string' : type };
  }

  add(cell: Cell): void {
    if (cell === null || cell === undefined || this.type === 'string') return;
    const type = typeof cell === 'string' ? 'string' : cell.type;
    if (typeof cell !== 'string' && NUMBERS.includes(type)) this.measure(cell);
    if (this.type === undefined || this.type === type) this.type = type;
    else if (!NUMBERS.includes(type) || !NUMBERS.includes(this.type)) this.type = 'string';
    else if (NUMBERS.indexOf(type) > NUMBERS.indexOf(this.type)) this.type = type;
  }

  private measure({ type, text }: Typed): void {
    if (type === 'double') {
      this.fitsDouble &&= Number.isFinite(Number(text));
      return;
    }
    const point = text.indexOf('.');
    this.wholeDigits = Math.max(this.wholeDigits, (point < 0 ? text.length : point) - (text.startsWith('-') ? 1 : 0));
    if (point >= 0) this.scale = Math.max(this.scale, text.length - point - 1);
    this.fitsDouble &&= text.length <= DIGITS_OF_A_DOUBLE || String(Number(text)) === text;
  }
}

/** Every key in the order first seen, with a type that fits all of its values. */
export class ColumnFinder {
  private readonly byName = new Map<string, Survey>();
  private readonly nameByKey = new Map<string, string>();

  get columns(): Column[] {
    return Array.from(this.byName.values(), (survey) => survey.column);
  }

  add(line: number, name: string, cell: Cell): void {
    (this.byName.get(name) ?? this.begin(line, name)).add(cell);
  }

  private begin(line: number, name: string): Survey {
    const other = this.nameByKey.get(columnKey(name));
    if (other !== undefined) {
      const both = `${JSON.stringify(other)} and ${JSON.stringify(name)}`;
      throw badData(line, `The keys ${both} differ only in letter case or spaces, so they cannot both be columns.`);
    }
    const survey = new Survey(name);
    this.nameByKey.set(columnKey(name), name);
    this.byName.set(name, survey);
    return survey;
  }
}
