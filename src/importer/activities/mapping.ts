import type { Value } from '../../core/value.js';
import type { Conversion } from '../conversion.js';
import type { Fields } from '../fields.js';
import { refuse } from '../refusal.js';
import type { Settings } from '../settings.js';

const TYPES: readonly (readonly [RegExp, string | undefined])[] = [
  [/^(string|guid|)$/, undefined],
  [/^(u?int(16|32|64)?|integer|s?byte|long)$/, 'integer'],
  [/^(decimal|number)$/, 'decimal'],
  [/^(double|single)$/, 'double'],
  [/^boolean$/, 'boolean'],
  [/^date$/, 'date'],
  [/^datetime(offset)?$/, 'timestamp'],
];

/** `typed` says that the sink keeps types, as a CSV file does not. */
export function columnsOf(translator: Fields, typed: boolean, conversion: Conversion): Settings | undefined {
  translator.ignore('type', 'typeConversion', 'mapComplexValuesToString');
  const conversions = translator.child('typeConversionSettings').ignore('allowDataTruncation');
  if (conversions.flag('treatBooleanAsNumber', false) && typed) conversions.unsupported('treatBooleanAsNumber');
  const dateFormat = conversions.text('dateTimeFormat') ?? conversions.text('dateFormat');
  const mappings = translator.list('mappings').map((mapping, index) => translator.adopt(mapping, `mappings[${index}]`));
  const columns = mappings.map((mapping, index) => {
    const [source, sink] = [mapping.child('source'), mapping.child('sink')] as [Fields, Fields];
    const [from, to] = [nameOf(source), nameOf(sink)];
    const [sourceType, sinkType] = [source.word('type'), sink.word('type')];
    const stated = sinkType || sourceType;
    const [, type] = !typed
      ? []
      : (TYPES.find(([pattern]) => pattern.test(stated)) ?? refuse(`A column of type ${stated} cannot be written.`));
    const format = source.text('format') ?? dateFormat;
    if (!typed && format && /^date/.test(sourceType + sinkType))
      refuse('A mapping changes how a date is spelled in a CSV file.');
    if (!typed && TYPES[0]?.[0].test(sourceType) === false)
      conversion.notes.push('A CSV sink gets each cell as the source spells it.');
    const rule = {
      from: from === to ? undefined : from,
      type,
      format: type === 'date' || type === 'timestamp' ? format : undefined,
    };
    return { to, place: Number(sink.text('ordinal') ?? index + 1), rule: type ? rule : from };
  });
  if (new Set(columns.map(({ to }) => to)).size < columns.length) refuse('Two mappings have the same sink column.');
  // An object puts such keys first, whatever their order.
  if (columns.some(({ to }) => /^\d+$/.test(to))) refuse('A sink column is named by a number alone.');
  return columns.length === 0
    ? undefined
    : Object.fromEntries(columns.sort((a, b) => a.place - b.place).map(({ to, rule }) => [to, rule]));
}

function nameOf(column: Fields): string {
  column.ignore('physicalType', 'precision', 'scale', 'length');
  const [name, ordinal, path] = [column.text('name'), column.text('ordinal'), column.text('path')];
  const member = path && /^\$?(?:\['([^']+)'\]|\.?([^.[\]$]+))$/.exec(path);
  if (path && !member)
    refuse('A mapping reads or writes a nested JSON value.', 'Flatten the JSON in an earlier step of the workflow.');
  const found = name || (member && (member[1] ?? member[2])) || (ordinal && `Prop_${Number(ordinal) - 1}`);
  return found || refuse('A mapping names no column.');
}

export function addedColumnsOf(source: Fields, { translator }: Conversion): Settings | undefined {
  const columns = source.list('additionalColumns').map((column, index): [string, Value] => {
    const fields = source.adopt(column, `additionalColumns[${index}]`);
    return [fields.text('name') ?? '', translator.value(fields.take('value') ?? '')];
  });
  return columns.length === 0 ? undefined : Object.fromEntries(columns);
}
