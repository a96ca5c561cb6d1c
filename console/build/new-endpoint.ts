import { fieldOf, listOf } from '../ui/fields';
import { authOf } from './auth-fields';
import { addTo, inline, readDocument, textOfNode, valueAt, writeDocument } from './hub-document';

interface Setting {
  option: string;
  label: string;
  example: string;
}

const url = (example: string): Setting => ({ option: 'url', label: 'Database address', example });

/** The one setting that each built-in connector needs of a system, and of a resource. */
export const CONNECTORS = new Map<string, { system: Setting; resource?: Setting }>([
  [
    'rest',
    {
      system: { option: 'baseUrl', label: 'Base address', example: '${CRM_URL}' },
      resource: { option: 'path', label: 'Path', example: '/contacts' },
    },
  ],
  [
    'files',
    {
      system: { option: 'root', label: 'Folder', example: './exports' },
      resource: { option: 'path', label: 'File', example: 'customers.csv' },
    },
  ],
  ['sql', { system: url('${DATABASE_URL}'), resource: { option: 'table', label: 'Table', example: 'customers' } }],
  [
    'mongodb',
    {
      system: { option: 'database', label: 'Database', example: 'shop' },
      resource: { option: 'collection', label: 'Collection', example: 'orders' },
    },
  ],
  ['warehouse', { system: url('sqlite:./warehouse.db') }],
]);

export const connectorOf = (text: string, system: string): string =>
  textOfNode(valueAt(valueAt(valueAt(readDocument(text).contents, 'systems'), system), 'connector'));

/** An empty `system` or `model` means a new one, which the form describes. */
interface Choices {
  system: string;
  connector: string;
  model: string;
  type: string;
}

export function addEndpoint(text: string, { connector, type, ...chosen }: Choices, form: FormData): string {
  const document = readDocument(text);
  const given = (name: string): string => fieldOf(form, name).trim();
  const settings = CONNECTORS.get(connector);
  const system = chosen.system || given('system');
  const model = chosen.model || given('model');
  if (!chosen.system && settings)
    addTo(
      document,
      'systems',
      system,
      inline(document, { connector, [settings.system.option]: given('address'), auth: authOf(form) }),
    );
  if (!chosen.model)
    addTo(document, 'models', model, {
      properties: new Map(listOf(form, 'properties').map((name) => [name, 'string'])),
    });
  const key = listOf(form, 'key');
  addTo(document, type === 'data-provider' ? 'gateway' : 'endpoints', given('name'), {
    system,
    type,
    model,
    resource: settings?.resource && inline(document, { [settings.resource.option]: given('resource') }),
    key: key.length > 1 ? inline(document, key) : key[0],
    schedule: given('schedule') || undefined,
  });
  return writeDocument(document);
}
