import { parseNumber } from '../../core/json.js';
import { refuse, refuseFormat } from './refuse.js';

type NumberType = 'integer' | 'decimal';

interface NumberFormat {
  readonly group: string | undefined;
  readonly point: string | undefined;
  /** Undefined where the format leaves the number of digits open, as `0.##` does. */
  readonly scale: number | undefined;
}

const PLAIN_INTEGER = /^(?:0|-?[1-9]\d{0,17})$/;
const PLAIN_DECIMAL = /^(?:0|-?[1-9]\d*|-(?=0\.0*[1-9])0)(?:\.\d+)?$/;
const NUMBER = /^([-+]?)(?=\.?\d)(\d*)(?:\.(\d*))?(?:e([-+]?\d{1,3}))?$/i;
const NOUNS = { integer: 'an integer', decimal: 'a decimal' };

export function numberFormat(format: string): NumberFormat | undefined {
  const match = /^(?:#+([,. '])(?:##0|#00|000)|#*0+)(?:([.,])(0+#*|#+))?$/.exec(format);
  if (!match || (match[1] && match[1] === match[2])) return undefined;
  const [, group, point, fraction = ''] = match;
  return { group, point, scale: fraction.includes('#') ? undefined : fraction.length };
}

/** The digits with no exponent, leading zero or needless sign. `shown` is the text as it was written. */
function spellOut(text: string, type: NumberType, scale: number | undefined, shown: string): string {
  const match = NUMBER.exec(text);
  if (!match) {
    const advice = /^[-+]?\d[\d.,'\s]*\d$/.test(text)
      ? '. State its separators with a format, such as "#,##0.00" or "#.##0,00"'
      : '';
    refuse(shown, `is not ${NOUNS[type]}${advice}`);
  }
  const [, sign, before = '', after = '', exponent = '0'] = match;
  const point = before.length + Number(exponent);
  const digits = '0'.repeat(Math.max(0, -point)) + (before + after).padEnd(point, '0');
  const whole = digits.slice(0, Math.max(0, point)).replace(/^0+/, '') || '0';
  let fraction = digits.slice(Math.max(0, point));
  if (scale !== undefined) {
    if (/[1-9]/.test(fraction.slice(scale))) {
      refuse(shown, type === 'integer' ? 'is not an integer' : `has more than the format's ${scale} decimal places`);
    }
    fraction = fraction.slice(0, scale).padEnd(scale, '0');
  }
  const spelled = `${sign === '-' && /[1-9]/.test(digits) ? '-' : ''}${whole}${fraction && `.${fraction}`}`;
  if (type === 'integer' && typeof parseNumber(spelled) !== 'bigint') refuse(shown, 'does not fit a 64-bit integer');
  return spelled;
}

function readInteger(text: string, typed: boolean): string {
  if (PLAIN_INTEGER.test(text)) return text;
  if (!typed && /^[-+]?[1-9]\d{0,2}\.\d{3}$/.test(text)) {
    refuse(text, 'is not an integer. If the point separates thousands, state the format "#.##0"');
  }
  // A spreadsheet saves a long number as 1.23457E+12, with its last digits gone.
  if (!typed && /e/i.test(text)) refuse(text, 'is not an integer');
  return spellOut(text, 'integer', 0, text);
}

function readDecimal(text: string): string {
  return PLAIN_DECIMAL.test(text) ? text : spellOut(text, 'decimal', undefined, text);
}

/** A cell that is `typed` already has a plain spelling, whatever the format says of text. */
export function numberReader(type: NumberType, format: string | undefined): (text: string, typed: boolean) => string {
  if (format === undefined) return type === 'integer' ? readInteger : readDecimal;
  const stated =
    numberFormat(format) ?? refuseFormat(format, 'write a number\'s as "0.00", "0,00", "#,##0.00" or "#.##0,00"');
  const scale = type === 'integer' ? 0 : stated.scale;
  const group = stated.group === ' ' ? ' \u00a0\u202f' : stated.group;
  const whole = group ? `\\d+|[1-9]\\d{0,2}(?:[${group}]\\d{3})+` : '\\d+';
  const pattern = new RegExp(`^([-+]?)(${whole})${stated.point ? `(?:[${stated.point}](\\d+))?` : ''}$`);
  const places = scale ? `\\.\\d{${scale}}` : '';
  const isPlain = scale === 0 || (scale !== undefined && stated.point === '.');
  const spelled = isPlain ? new RegExp(`^(?:0|[1-9]\\d{0,17})${places}$`) : undefined;
  return (text, typed) => {
    if (spelled?.test(text)) return text;
    if (typed) return spellOut(text, type, scale, text);
    const [, sign, digits = '', fraction = ''] =
      pattern.exec(text) ?? refuse(text, `is not ${NOUNS[type]} in the format ${JSON.stringify(format)}`);
    return spellOut(`${sign}${digits.replace(/\D/g, '')}.${fraction}`, type, scale, text);
  };
}
