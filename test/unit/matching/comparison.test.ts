import { sourcedFrom } from '../../../core/matching/values';
import { comparisonView } from '../../../core/views/comparison-view';
import { hubOf } from '../hubfile/hubs';

const hub = hubOf(`hub: shop
systems:
  uk: { connector: rest, baseUrl: 'http://uk.example', country: GB }
  de: { connector: rest, baseUrl: 'http://de.example', country: DE }
models:
  Company:
    properties:
      name: { type: string, compare: company }
      phone: { type: string, compare: phone }
      city: string
      owner: { references: Company }
endpoints: {}
`);
const [model] = hub.models;
const [uk, de] = hub.systems.map(({ id }) => id);

test.each([
  ['name', ['Acme', 'Acme'], 'same'],
  ['name', [null, null], 'same'],
  ['name', ['Acme Ltd.', 'ACME Limited'], 'respelled'],
  ['name', ['Acme', 'Acme Ltd', 'Acme GmbH'], 'differs'],
  ['name', ['Acme', null], 'differs'],
  ['city', ['York', 'YORK'], 'differs'],
])('%s %j: %s', (name, values, likeness) => {
  const entities = values.map((value) => sourcedFrom(uk, { [name]: value }));
  expect(comparisonView(hub, model, entities)[name]).toBe(likeness);
});

test("a phone number is read in its system's country, and a record's references are left out", () => {
  const entity = sourcedFrom(uk, { phone: '+44 20 7946 0018', owner: 'an id' });
  const viewWithRecordOf = (system: string) =>
    comparisonView(hub, model, [entity], sourcedFrom(system, { phone: '020 7946 0018', owner: 'a key' }));
  expect(viewWithRecordOf(uk)).toMatchObject({ phone: 'respelled', owner: 'same' });
  expect(viewWithRecordOf(de)).toMatchObject({ phone: 'differs' });
});
