import type { Call } from '../functions/call.js';
import { formatTimestamp } from './format.js';
import { parseTimestamp } from './parse.js';
import { addTicks, fromDate, TICKS_PER, type Timestamp } from './timestamp.js';

export function utcNow(call: Call): string {
  return write(call, fromDate(call.scope.now()), 0);
}

export function formatDateTime(call: Call): string {
  return write(call, read(call, 0), 1);
}

export function add(call: Call, unit: keyof typeof TICKS_PER): string {
  const moved = addTicks(read(call, 0), call.integer(1) * TICKS_PER[unit]);
  if (!moved) throw call.fault('The result is outside the years 1 to 9999.');
  return write(call, moved, 2);
}

function read(call: Call, index: number): Timestamp {
  const timestamp = parseTimestamp(call.text(index));
  if (!timestamp) throw call.badArgument(index, 'a real date or time, such as 2024-01-15 or 2024-01-15T02:30:00Z');
  return timestamp;
}

function write(call: Call, timestamp: Timestamp, formatIndex: number): string {
  const text = formatTimestamp(timestamp, call.has(formatIndex) ? call.text(formatIndex) : 'o');
  if (text === undefined) throw call.badArgument(formatIndex, 'a .NET date format, such as yyyy-MM-dd, o or %H');
  return text;
}
