import { name } from '../../core/value-types.js';

export interface JsonSettings {
  readonly records?: string | undefined;
}

export const JSON_OPTIONS = {
  records: name.describe('The dotted path of the array that holds the records, such as `value` or `data.orders`.'),
};
