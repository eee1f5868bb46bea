import { converter } from '../../src/rows/convert/index.js';

const convert = (type, format, text) => converter(type, format).convert(text).text;

function advisedFor(type, text) {
  try {
    return convert(type, undefined, text);
  } catch ({ message }) {
    return [...message.split('such as')[1].matchAll(/"(.*?)"/g)].map(([, format]) => format);
  }
}

test.each([
  ['$#,##0.00', ' $1,250.50 ', '1250.50'],
  ['$#,##0.00', '$(2,310.75)', '-2310.75'],
  ['$#,##0.00', '($2,310.75)', '-2310.75'],
  ['$#,##0.00', '-$5', '-5.00'],
  ['$#,##0.00', '5.10-', '-5.10'],
  ['$#,##0.00', ' $-   ', '0.00'],
  ['#.##0,00 €', '-1.234,50\u00a0€', '-1234.50'],
  ["CHF #'##0.00", "CHF 1'234.50", '1234.50'],
])('%s reads %j', (format, text, expected) => {
  expect(convert('decimal', format, text)).toBe(expected);
});

test.each(['€5.00', '$(-5.00)', '$(5.00', '1$2', '$', '$1,25', '$$5', '--'])('a dollar format refuses %s', (text) => {
  expect(() => convert('decimal', '$#,##0.00', text)).toThrow('in the format');
});

test('a format without a currency reads no brackets or dashes', () => {
  for (const text of ['(5.00)', '-']) expect(() => convert('decimal', '#,##0.00', text)).toThrow('in the format');
});

test('Y and N are booleans', () => {
  expect(['Y', 'n'].map((text) => convert('boolean', undefined, text))).toEqual(['true', 'false']);
});

test.each([
  ['decimal', '$(2,310.75)', ['-2310.75']],
  ['decimal', '1 234,5678', ['1234.5678']],
  ['decimal', '1,234', ['1234.00', '1.234']],
  ['decimal', '(5.00)', ['-5.00']],
  ['double', '1.234,50 €', ['1234.50']],
  ['integer', "1'234", ['1234']],
  ['date', '16-07-24', ['2024-07-16', '2016-07-24']],
  ['date', '31/12/49', ['2049-12-31']],
  ['date', '31-Dec-50', ['1950-12-31']],
  ['timestamp', '1/2/2024 3:04:05 PM', ['2024-02-01T15:04:05', '2024-01-02T15:04:05']],
  ['timestamp', '15.01.2024 13:04:05.5 +01:00', ['2024-01-15T12:04:05.5Z']],
])('each format advised for the %s %s reads it', (type, text, values) => {
  expect(advisedFor(type, text).map((format) => convert(type, format, text))).toEqual(values);
});
