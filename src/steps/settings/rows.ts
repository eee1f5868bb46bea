import { normalizeEncoding } from '@exodus/bytes/encoding-lite.js';
import * as z from 'zod';
import { PipelineError, toPipelineError } from '../../core/error.js';
import { toJson } from '../../core/json.js';
import type { Scope } from '../../core/scope.js';
import { isMap, type Value } from '../../core/value.js';
import { converter } from '../../rows/convert.js';
import type { CsvSettings } from '../../rows/csv/settings.js';
import type { Addition, ColumnRule, RowRules } from '../../rows/rules.js';
import { type Cell, STATED_TYPES, type StatedType, Typed } from '../../rows/table.js';
import { holdsExpression, type Setting, setting } from './setting.js';
import { choice, flag, keys, name, text, valueMap, valueType, wholeNumber } from './types.js';

const LINE_ENDINGS: Record<string, CsvSettings['lineEnding']> = { lf: '\n', crlf: '\r\n', cr: '\r' };

const character = valueType('one character, or "" for none', { type: 'string', maxLength: 1 }, (value) =>
  typeof value === 'string' && value.length <= 1 ? value : undefined,
);

const delimiter = valueType('text such as ";" or "\\t"', { type: 'string', minLength: 1 }, (value) =>
  // Outside double quotes, YAML leaves the backslash in.
  typeof value === 'string' && /^[^\r\n]+$/.test(value) ? value.replace(/^\\t$/, '\t') : undefined,
);

const encoding = valueType('an encoding such as utf-8, utf-16le or windows-1252', { type: 'string' }, (value) => {
  const known = typeof value === 'string' ? normalizeEncoding(value) : null;
  return known === null || known === 'replacement' ? undefined : known;
});

const lineEnding = valueType(
  'lf, crlf or cr',
  { type: 'string' },
  (value) =>
    Object.entries(LINE_ENDINGS).find(
      ([word, ending]) => value === ending || (typeof value === 'string' && value.toLowerCase() === word),
    )?.[1],
);

const csvKeys = {
  delimiter: setting(delimiter)
    .optional()
    .describe('By default it is found in a source, and is `,` in a sink (a tab in `.tsv`).'),
  quote: setting(character).optional().describe('Default `"`. Empty for none.'),
  escape: setting(character)
    .optional()
    .describe('What stands before a quote within quotes. Default: the quote itself.'),
  header: setting(flag).optional().describe('Default true. Without one the columns are `Prop_0`, `Prop_1` and so on.'),
  skipLines: setting(wholeNumber(0)).optional().describe('Lines above the header, empty ones included.'),
  encoding: setting(encoding).optional().describe('Default `utf-8`. A byte order mark outranks it.'),
  nullValue: setting(text).optional().describe('The text that stands for null, outside quotes.'),
  lineEnding: setting(lineEnding)
    .optional()
    .describe('For a sink: `lf` (the default), `crlf` or `cr`. A source may have any.'),
  quoteAll: setting(flag).optional().describe('For a sink: quotes every cell that is not null.'),
};

export const csvSettings = keys(csvKeys);

export function resolveCsv(settings: z.output<typeof csvSettings>, scope: Scope): CsvSettings {
  return Object.fromEntries(Object.entries(settings).map(([key, value]) => [key, value(scope)]));
}

const type = setting(choice(STATED_TYPES))
  .optional()
  .describe(`One of ${STATED_TYPES.join(', ')}.`);
const format = setting(text)
  .optional()
  .describe('How a date, a timestamp or a decimal is spelled, such as `dd/MM/yyyy` or `#,##0.00`.');

const mapping = z.union([
  keys({ from: setting(name).optional().describe("The source's column. Default: the same name."), type, format }),
  setting(name).transform((from) => ({ from, type: undefined, format: undefined })),
]);

const expectation = z.union([
  keys({
    type,
    required: setting(flag).optional().describe('The column is there, and no cell of it is empty.'),
    format,
  }),
  setting(choice(STATED_TYPES)).transform((stated) => ({ type: stated, required: undefined, format: undefined })),
]);

interface Typing {
  readonly type?: Setting<StatedType> | undefined;
  readonly format?: Setting<string> | undefined;
}

function formatProblem(stated: StatedType | undefined, spelling: string | undefined): string | undefined {
  if (spelling === undefined) return undefined;
  if (stated === undefined) return 'A format needs a "type": date, timestamp, decimal or integer.';
  try {
    converter(stated, spelling);
    return undefined;
  } catch (error) {
    return toPipelineError(error).message;
  }
}

function checkFormat({ type, format }: Typing, context: z.RefinementCtx): void {
  if (holdsExpression([type?.written, format?.written])) return;
  const problem = formatProblem(type?.written as StatedType | undefined, format?.written as string | undefined);
  if (problem) context.addIssue({ code: 'custom', path: ['format'], message: `is wrong. ${problem}` });
}

/** A computed format is refused here, once, and not for every file. */
function resolveTyping(column: string, rule: Typing, scope: Scope): ColumnRule {
  const resolved = { name: column, type: rule.type?.(scope), format: rule.format?.(scope) };
  const problem = formatProblem(resolved.type, resolved.format);
  if (problem) throw new PipelineError('expression', `Column "${column}": ${problem}`);
  return resolved;
}

function checkTokens({ written }: Setting<unknown>, context: z.RefinementCtx): void {
  for (const [column, value] of isMap(written) ? Object.entries(written) : []) {
    if (typeof value !== 'string' || !/^\$\$(?!FILE(?:NAME|PATH)$|COLUMN:.)[a-z]/i.test(value)) continue;
    const known = 'There are $$FILENAME, $$FILEPATH and $$COLUMN:name. For plain text, write "@string(\'$$…\')".';
    context.addIssue({ code: 'custom', path: [column], message: `has the unknown token "${value}". ${known}` });
  }
}

export const rowKeys = {
  columns: z
    .record(z.string(), mapping.superRefine(checkFormat))
    .refine((columns) => Object.keys(columns).length > 0, 'must name at least one column.')
    .optional()
    .describe('A map of sink column to source column, or to `{from, type, format}`. Only these are written.'),
  addColumns: setting(valueMap)
    .superRefine(checkTokens)
    .optional()
    .describe('A map of column to value, `$$FILEPATH`, `$$FILENAME` or `$$COLUMN:name`.'),
  expect: keys({
    columns: z
      .record(z.string(), expectation.superRefine(checkFormat))
      .optional()
      .describe('A map of column to `{type, required, format}`.'),
    minRows: setting(wholeNumber(0)).optional().describe('The fewest good rows that a source may have.'),
  })
    .optional()
    .describe('`columns` and `minRows`, checked for each source. A file that breaks them is not written.'),
};

export function resolveRules(
  { columns, addColumns, expect }: z.output<z.ZodObject<typeof rowKeys>>,
  scope: Scope,
): RowRules {
  return {
    columns:
      columns &&
      Object.entries(columns).map(([column, rule]) => ({
        ...resolveTyping(column, rule, scope),
        from: rule.from?.(scope) ?? column,
      })),
    added:
      addColumns &&
      Object.entries(addColumns(scope)).map(([column, value]) => ({
        name: column,
        ...additionOf(addColumns, column, value),
      })),
    expected:
      expect?.columns &&
      Object.entries(expect.columns).map(([column, rule]) => ({
        ...resolveTyping(column, rule, scope),
        required: rule.required?.(scope),
      })),
    minRows: expect?.minRows?.(scope),
  };
}

/** Only the pipeline's own text can be a token. A value that reads like one is data. */
function additionOf({ written }: Setting<unknown>, column: string, value: Value): Addition {
  const token = isMap(written) && written[column] === value ? value : undefined;
  if (token === '$$FILENAME' || token === '$$FILEPATH') return { file: token === '$$FILENAME' ? 'name' : 'path' };
  return typeof token === 'string' && token.startsWith('$$COLUMN:')
    ? { column: token.slice('$$COLUMN:'.length) }
    : { cell: cellOf(value) };
}

function cellOf(value: Value): Cell {
  if (value === null || typeof value === 'string') return value;
  const types = { bigint: 'integer', number: 'double', boolean: 'boolean', object: 'json' } as const;
  return new Typed(types[typeof value as keyof typeof types], toJson(value));
}
