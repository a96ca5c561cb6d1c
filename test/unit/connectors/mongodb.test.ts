import fc from 'fast-check';
import { BSON } from 'mongodb';
import { mongodbConnector } from '../../../connectors/mongodb';
import { AS_STORED, fromBson, toDocument } from '../../../connectors/mongodb/bson';
import { textOf } from '../../../core/values/json';
import { canonicalNumber } from '../../../core/values/numbers';
import { ExactNumber, type JsonObject } from '../../../core/values/types';

test('no number loses a digit in BSON', () => {
  const digits = fc.bigInt({ min: -(10n ** 40n), max: 10n ** 40n });
  fc.assert(
    fc.property(
      digits,
      fc.oneof(fc.integer({ min: -40, max: 3 }), fc.integer({ min: -7000, max: 7000 })),
      (whole, power) => {
        const text = `${whole}e${power}`;
        const bytes = BSON.serialize(toDocument({ n: new ExactNumber(text) }, { timezone: 'UTC' }));
        const { n } = fromBson(BSON.deserialize(bytes, AS_STORED)) as JsonObject;
        expect(canonicalNumber(textOf(n))).toBe(canonicalNumber(text));
      },
    ),
    { seed: 1, numRuns: 500 },
  );
});

test.each(['admin', 'Local', 'CONFIG'])("the server's database %s is a mistake", (database) => {
  expect(mongodbConnector.settings.safeParse({ database }).success).toBe(false);
});
