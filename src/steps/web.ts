import { isMap } from '../core/value.js';
import { anything, keys, valueMap, valueType } from '../core/value-types.js';
import { stepKind } from './kind.js';
import { holdsExpression, setting } from './settings/setting.js';

const METHODS = ['GET', 'HEAD', 'POST', 'PUT', 'PATCH', 'DELETE'];

const method = valueType(`one of ${METHODS.join(', ')}`, { type: 'string', examples: METHODS }, (value) =>
  METHODS.find((known) => typeof value === 'string' && known === value.toUpperCase()),
);

const url = valueType('a URL that starts with https:// or http://', { type: 'string' }, (value) =>
  typeof value === 'string' && /^https?:\/\//i.test(value) ? value : undefined,
);

const headers = setting(valueMap).superRefine(({ written }, context) => {
  for (const [name, value] of isMap(written) ? Object.entries(written) : []) {
    if (!/^(proxy-)?authorization$/i.test(name) || holdsExpression(value)) continue;
    const message =
      'is a secret written in the pipeline file. Pass it in a parameter with "secret: true". If it was ever committed, rotate it.';
    context.addIssue({ code: 'custom', path: [name], message });
  }
});

export const web = stepKind({
  description: 'Calls a URL. Its output is the JSON reply, or else the text as `Response`.',
  schema: () =>
    keys({
      url: setting(url).describe('What to call. Pass a webhook URL in a `secret` parameter.'),
      method: setting(method).optional().describe('Default `GET`, or `POST` with a `body`.'),
      headers: headers.optional().describe('Header names and their values.'),
      body: setting(anything).optional().describe('Text is sent as it is, and anything else as JSON.'),
    }),
  effects: ({ method, body }) => ({
    calls: { readOnly: /^(GET|HEAD)$/.test(String(method?.written ?? (body ? 'POST' : 'GET'))) },
  }),
  names: ['url'],
  defaultTimeout: '2m',

  async run({ url, method, headers, body }, context) {
    const { scope, resources, signal } = context;
    const request = { url: url(scope), method: method?.(scope), headers: headers?.(scope), body: body?.(scope) };
    context.output = await resources.web.call(request, signal);
  },
});
