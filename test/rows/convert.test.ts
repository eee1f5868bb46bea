import fc from 'fast-check';
import { type Cell, cellAt, constantVector, TEXT, Typed, textOf } from '../../src/rows/batch.js';
import type { StatedType } from '../../src/rows/column.js';
import { fitConverter } from '../../src/rows/convert/fit.js';
import { converter, scaleOf } from '../../src/rows/convert/index.js';
import { convertVector } from '../../src/rows/convert/vector.js';

/** Goes through a vector, so that a converter's quick test of the bytes has its say. */
function apply(converters, cell) {
  const fail = (_row, cause) => {
    throw new Error(cause);
  };
  const convert = (vector, each) => convertVector(vector, each, fail);
  return cellAt([converters].flat().reduce(convert, constantVector(cell, 1)), 0);
}

const spellings = ['2024/01/15', '20240115', '15 Jan 2024', '15-Jan-2024', 'Jan 15, 2024', '2024-01-15 00:00:00'];

test.each<[StatedType, Cell, string, string?]>([
  ['integer', ' 007 ', '7'],
  ['integer', '-9223372036854775808', '-9223372036854775808'],
  ['integer', '1.234', '1234', '#.##0'],
  ['decimal', '299.00', '299.00'],
  ['decimal', '-.5', '-0.5'],
  ['decimal', '1.5e-3', '0.0015'],
  ['decimal', '1.234,5', '1234.50', '#.##0,00'],
  ['decimal', new Typed('decimal', '1.250'), '1.25', '#.##0,00'],
  ['boolean', 'YES', 'true'],
  ...spellings.map((text): [StatedType, Cell, string] => ['date', text, '2024-01-15']),
  ['date', '2024-02-29', '2024-02-29'],
  ['date', '03/04/2024', '2024-04-03', 'dd/MM/yyyy'],
  ['timestamp', '2024-01-15 02:00:00', '2024-01-15T02:00:00'],
  ['timestamp', '2024-01-01T02:00:00.123456789+05:30', '2023-12-31T20:30:00.123456789Z'],
  ['timestamp', '3/4/2024 12:05 AM', '2024-03-04T00:05:00', 'M/d/yyyy h:mm tt'],
])('reads the %s %j as %s', (...[type, cell, expected, format]) => {
  const converted = apply(converter(type, format), cell);
  expect([(converted as Typed).type, textOf(converted)]).toEqual([type, expected]);
});

test.each<[StatedType, string, RegExp, string?]>([
  ['integer', 'abc', /^"abc" is not an integer\.$/],
  ['integer', '9223372036854775808', /64-bit/],
  ['integer', '1.000', /format/],
  ['integer', '1.23457E+12', /not an integer/],
  ['decimal', '12,50', /format/],
  ['decimal', '12,50', /format/, '#,##0.00'],
  ['decimal', '1.005', /2 decimal places/, '0.00'],
  ['double', '1,5', /format/],
  ['double', '1e999', /too large/],
  ['date', 'yesterday', /not a date/],
  ['timestamp', 'now', /not a timestamp/],
  ['boolean', 'maybe', /not a boolean/],
  ['date', '15/01/2024', /needs a format/],
  ['date', '2023-02-29', /not a date that exists/],
  ['date', '2024-01-15T10:00', /time of day/],
  ['timestamp', '2024-01-15T25:00:00', /does not exist/],
])('refuses the %s %s', (...[type, text, message, format]) => {
  const convert = converter(type, format);
  expect(() => apply(convert, text)).toThrow(message);
});

test('refuses an unusable format at once', () => {
  expect(() => converter('date', 'dd/mm/yyyy')).toThrow(/no month/);
  expect(() => converter('timestamp', 'dd/MM/yyyy hh:mm')).toThrow(/12-hour/);
  expect(() => converter('decimal', 'N2')).toThrow(/cannot be used/);
});

test('blank text is null, except as a string', () => {
  expect([apply(converter('date', undefined), ' '), apply(converter('string', undefined), ' ')]).toEqual([null, ' ']);
});

test('a format states the scale', () => {
  expect(['#,##0.00', '0,000', '#,##0', 'dd/MM/yyyy', undefined].map(scaleOf)).toEqual([2, 3, 0, undefined, undefined]);
});

test.each([
  ['integer', undefined, '2.5', '3'],
  ['decimal', '0.00', '-9.995', '-10.00'],
  ['decimal', '0.00', '-0.004', '0.00'],
  ['date', undefined, '2024-01-15T23:59', '2024-01-15'],
])('only allowRounding makes the %s (%s) %s into %s', (type, format, text, rounded) => {
  expect(() => apply(converter(type, format), text)).toThrow('allowRounding');
  expect(textOf(apply(converter(type, format, true), text))).toBe(rounded);
});

describe("a sink's column", () => {
  const fit = (sink, text, rounds = false) => textOf(apply(fitConverter({ type: 'string' }, sink, rounds), text));

  test.each([
    [{ type: 'integer', bits: 8 }, '-128', '-129'],
    [{ type: 'integer', bits: 8, unsigned: true }, '255', '256'],
    [{ type: 'integer', bits: 16, unsigned: true }, '0', '-1'],
    [{ type: 'integer', bits: 32 }, '2147483647', '2147483648'],
    [{ type: 'integer' }, '9223372036854775807', '9223372036854775808'],
    [{ type: 'integer', unsigned: true }, '18446744073709551615', '18446744073709551616'],
    [{ type: 'decimal', precision: 4, scale: 2 }, '-99.99', '100'],
    [{ type: 'decimal', precision: 2, scale: 2 }, '0.99', '1.00'],
    [{ type: 'double', bits: 32 }, '3.4e38', '3.5e38'],
    [{ type: 'string', length: 2 }, 'é😀', 'ab '],
    [{ type: 'timestamp' }, '2024-01-15T02:00:00', '2024-01-15T02:00:00Z'],
    [{ type: 'time' }, '24:00:00', '02:00:00+01'],
    [{ type: 'time', zoned: true }, '24:00:00Z', '24:00:01Z'],
  ])('%j holds %s but never %s', (sink, held, refused) => {
    expect(fit(sink, held)).toBe(held);
    for (const rounds of [false, true]) expect(() => fit(sink, refused, rounds)).toThrow(`"${refused}"`);
  });

  test.each([
    [{ type: 'decimal', precision: 4, scale: 2 }, '1.005', '1.01'],
    [{ type: 'integer', bits: 16 }, '-1.5', '-2'],
    [{ type: 'timestamp', scale: 6 }, '2024-01-15T02:00:00.9999999', '2024-01-15T02:00:00.999999'],
    [{ type: 'time', scale: 0 }, '02:00:00.5', '02:00:00'],
  ])('%j takes %s only with allowRounding, as %s', (sink, text, rounded) => {
    expect(() => fit(sink, text)).toThrow('allowRounding');
    expect(fit(sink, text, true)).toBe(rounded);
  });

  test('refuses a number that rounding carries past its digits', () => {
    expect(() => fit({ type: 'decimal', precision: 4, scale: 2 }, '99.995', true)).toThrow('before the point');
  });
});

test('the quick test of the bytes passes only what the converter would leave as it is', () => {
  const sinks = [
    { type: 'integer', bits: 8 },
    { type: 'integer', bits: 16, unsigned: true },
    { type: 'decimal', precision: 4, scale: 2 },
    { type: 'double', bits: 32 },
    { type: 'date' },
    { type: 'timestamp', scale: 3 },
    { type: 'timestamp', zoned: true },
  ];
  const converters = [
    ...['integer', 'decimal', 'double', 'date', 'timestamp'].map((type) => converter(type, undefined)),
    ...['integer', 'decimal', 'double'].flatMap((type) =>
      ['0', '0.00', '0,00', '0.##', '#,##0', '#.##0', '#.##0,00'].map((format) => converter(type, format)),
    ),
    ...sinks.flatMap((sink) => fitConverter({ type: 'string' }, sink, false)),
  ];
  const texts = fc.oneof(
    fc.stringMatching(/^-?[0129]{1,4}(\.[059]{0,3})?$/),
    fc.stringMatching(/^[02]0[02][034]-[01][0-3]-[0-3][0189](T[0-2][034]:[056]0:[056]0(\.[09]{0,4})?Z?)?$/),
  );
  const property = fc.property(texts, (text) => {
    for (const { accepts, convert } of converters)
      if (accepts(Buffer.from(text), 0, text.length, TEXT)) expect(textOf(convert(text))).toBe(text);
  });
  fc.assert(property, { seed: 6, numRuns: 3000 });
});
