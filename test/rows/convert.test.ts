import { type Cell, Typed, textOf } from '../../src/rows/batch.js';
import type { StatedType } from '../../src/rows/column.js';
import { converter, scaleOf } from '../../src/rows/convert/index.js';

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
  const converted = converter(type, format)(cell);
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
  ['boolean', 'maybe', /not a boolean/],
  ['date', '15/01/2024', /needs a format/],
  ['date', '2023-02-29', /not a date that exists/],
  ['date', '2024-01-15T10:00', /time of day/],
  ['timestamp', '2024-01-15T25:00:00', /does not exist/],
])('refuses the %s %s', (...[type, text, message, format]) => {
  const convert = converter(type, format);
  expect(() => convert(text)).toThrow(message);
});

test('refuses an unusable format at once', () => {
  expect(() => converter('date', 'dd/mm/yyyy')).toThrow(/no month/);
  expect(() => converter('timestamp', 'dd/MM/yyyy hh:mm')).toThrow(/12-hour/);
  expect(() => converter('decimal', 'N2')).toThrow(/cannot be used/);
});

test('blank text is null, except as a string', () => {
  expect([converter('date', undefined)(' '), converter('string', undefined)(' ')]).toEqual([null, ' ']);
});

test('a format states the scale', () => {
  expect(['#,##0.00', '0,000', '#,##0', 'dd/MM/yyyy', undefined].map(scaleOf)).toEqual([2, 3, 0, undefined, undefined]);
});
