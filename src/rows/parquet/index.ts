import type { Format } from '../table.js';
import { read } from './read.js';
import { write } from './write.js';

export const parquet: Format = { read, write };
