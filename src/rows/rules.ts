import { PipelineError, toPipelineError } from '../core/error.js';
import { didYouMean, listed } from '../core/words.js';
import { converter, scaleOf } from './convert.js';
import { type Cell, type Column, columnKey, type Row, type StatedType, textOf } from './table.js';

export interface ColumnRule {
  readonly name: string;
  readonly type?: StatedType | undefined;
  readonly format?: string | undefined;
}

/** Where an added column's value comes from. */
export type Addition = { readonly cell: Cell } | { readonly file: 'name' | 'path' } | { readonly column: string };

/** What a copy does to each source's rows. It is plain data, so that a sink can record what it was made with. */
export interface RowRules {
  readonly columns?: readonly (ColumnRule & { readonly from: string })[] | undefined;
  readonly added?: readonly (Addition & { readonly name: string })[] | undefined;
  readonly expected?: readonly (ColumnRule & { readonly required?: boolean | undefined })[] | undefined;
  readonly minRows?: number | undefined;
}

/** The rules, fitted to one source's columns. */
export interface Shape {
  readonly columns: readonly Column[];
  /** Throws the reason for a bad row. */
  apply(row: Row): Row;
  /** Set when `apply` only ever puts these cells after the row's own. */
  readonly appends: Row | undefined;
}

interface Field extends Column {
  /** Of the source's cell; unset for a constant. */
  readonly index?: number | undefined;
  readonly constant?: Cell;
  readonly convert?: ((cell: Cell) => Cell) | undefined;
}

/** `path` is counted from the folder that is being read. `target` is what an earlier source has already fixed. */
export function fitRules(rules: RowRules, own: readonly Column[], path: string, target?: readonly Column[]): Shape {
  const sourceFields: Field[] = own.map((column, index) => ({ ...column, index }));
  const checks = checksOf(rules, sourceFields);
  const added = (rules.added ?? []).map((addition): Field => {
    const { name } = addition;
    if (!rules.columns && find(sourceFields, name))
      throw refusal(`"addColumns" adds "${name}", but the source already has that column.`);
    if ('column' in addition) return { ...need(sourceFields, addition.column), name };
    const constant =
      'cell' in addition ? addition.cell : addition.file === 'path' ? path : path.slice(path.lastIndexOf('/') + 1);
    return { name, type: typeof constant === 'object' && constant ? constant.type : 'string', constant };
  });

  let fields = [...sourceFields, ...added];
  if (rules.columns) {
    const mapped = rules.columns.map((rule) => typed(need([...added, ...sourceFields], rule.from), rule));
    const unmapped = added.filter(
      ({ name }) => !rules.columns?.some(({ from }) => columnKey(from) === columnKey(name)),
    );
    fields = [...mapped, ...unmapped];
    const twin = fields.find((field) => find(fields, field.name) !== field);
    if (twin) throw refusal(`Two columns of the sink are named "${twin.name}".`);
  }
  if (target) fields = aligned(fields, target);

  const keepsOwn =
    fields.length >= own.length &&
    fields.every(({ index, convert }, at) => !convert && index === (at < own.length ? at : undefined));
  const unchanged = keepsOwn && fields.length === own.length;
  return {
    columns: fields.map(({ name, type, scale }) => ({ name, type, scale })),
    appends: keepsOwn && checks.length === 0 ? fields.slice(own.length).map(({ constant }) => constant) : undefined,
    apply(row) {
      for (const check of checks) cellOf(check, row);
      return unchanged ? row : fields.map((field) => cellOf(field, row));
    },
  };
}

function cellOf({ name, index, constant, convert }: Field, row: Row): Cell {
  const cell = index === undefined ? constant : row[index];
  try {
    return convert ? convert(cell) : cell;
  } catch (error) {
    throw refusal(`Column "${name}": ${toPipelineError(error).message}`);
  }
}

function checksOf({ expected = [] }: RowRules, fields: readonly Field[]): Field[] {
  const present = expected.filter(
    ({ name, required, type = 'string' }) => required || (type !== 'string' && find(fields, name)),
  );
  return present.map((rule) => {
    const field = typed(need(fields, rule.name), rule);
    if (!rule.required) return field;
    const convert = (cell: Cell): Cell => {
      if (textOf(cell).trim() === '') throw refusal('It is required, but the cell is empty.');
      return field.convert?.(cell);
    };
    return { ...field, convert };
  });
}

function typed(field: Field, { name, type, format }: ColumnRule): Field {
  if (type === undefined) return { ...field, name };
  const scale = type === 'decimal' ? (scaleOf(format) ?? field.scale) : undefined;
  return { ...field, name, type, scale, convert: converter(type, format) };
}

function aligned(fields: readonly Field[], target: readonly Column[]): Field[] {
  const missing = target.filter(({ name }) => !find(fields, name)).map(({ name }) => name);
  const extra = fields.filter(({ name }) => !find(target, name)).map(({ name }) => name);
  if (missing.length + extra.length === 0) return target.map(({ name }) => need(fields, name));
  const differences = [
    missing.length > 0 && `it lacks ${listed(missing)}`,
    extra.length > 0 && `it adds ${listed(extra)}`,
  ];
  throw refusal(
    `Its columns differ from the first file's: ${differences.filter(Boolean).join(', and ')}. Choose the ones to keep with "columns".`,
  );
}

function find<Named extends Column>(fields: readonly Named[], name: string): Named | undefined {
  const key = columnKey(name);
  return fields.find((field) => columnKey(field.name) === key);
}

function need(fields: readonly Field[], name: string): Field {
  const field = find(fields, name);
  if (field) return field;
  const names = fields.map((known) => known.name);
  throw refusal(
    `The column "${name}" is missing.${didYouMean(name, names)} The header has ${listed(names, 30) || 'no columns'}.`,
  );
}

function refusal(message: string): PipelineError {
  return new PipelineError('badData', message);
}
