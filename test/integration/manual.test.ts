import { TestHub } from '../support/hub';
import { Reader } from '../support/manual/reader';
import { WALKS } from '../support/manual/walks';
import { Product } from '../support/product';
import { RestSystem } from '../support/rest-system';

const product = new Product();
let alerts: RestSystem;

beforeAll(async () => {
  alerts = await RestSystem.start();
  await product.start({ SPOKEWISE_ALERT_URL: `${alerts.url}/alerts`, NOTES_TOKEN: 'a-token' });
});

afterAll(async () => {
  await product.stop();
  await alerts.close();
});

test.concurrent.each(Object.keys(WALKS))('the examples of %s work as it says', async (page) => {
  const hub = await TestHub.create(product);
  const reader = new Reader(page, hub);
  try {
    await WALKS[page]({ reader, hub, alerts });
    await reader.runTheRest();
    expect(reader.untried).toEqual([]);
  } finally {
    await reader.stop();
    await hub.close();
  }
});
