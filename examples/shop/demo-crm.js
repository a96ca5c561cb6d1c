// A tiny CRM on loopback that keeps its records in one JSON file. It refuses a deal with an item of no quantity.
const { once } = require('node:events');
const { existsSync, readFileSync, writeFileSync } = require('node:fs');
const { createServer } = require('node:http');
const { text } = require('node:stream/consumers');

function merge(record, changes) {
  for (const [field, value] of Object.entries(changes)) {
    const isNested = field === 'address' && value !== null;
    record[field] = isNested ? { ...record[field], ...value } : value;
  }
  return record;
}

function answer(data, { method, url, headers }, body) {
  const { pathname, searchParams } = new URL(url, 'http://crm');
  const [, collection, id] = pathname.split('/');
  const records = { accounts: data.accounts, deals: data.deals }[collection];
  if (!Array.isArray(records)) return [404, { error: 'no such collection' }];
  if (body?.items?.some(({ quantity }) => !(quantity > 0)))
    return [422, { error: 'every item needs a quantity above 0' }];

  if (id !== undefined) {
    const record = records.find((one) => String(one.id) === id);
    return record ? [200, method === 'PATCH' ? merge(record, body) : record] : [404, { error: 'no such record' }];
  }
  if (method === 'GET')
    return [200, records.filter((one) => [...searchParams].every(([field, value]) => one[field] === value))];

  const requestId = headers['idempotency-key'];
  const repeated = requestId && records.find((one) => one.requestId === requestId);
  if (!repeated) records.push({ id: data.nextId++, ...body, requestId });
  return [201, repeated || records.at(-1)];
}

async function startDemoCrm(file, token) {
  const data = existsSync(file) ? JSON.parse(readFileSync(file, 'utf8')) : { nextId: 7001, accounts: [], deals: [] };
  const server = createServer({ keepAliveTimeout: 0 }, async (request, response) => {
    const sent = await text(request);
    const isAllowed = request.headers.authorization === `Bearer ${token}`;
    const [status, body] = isAllowed
      ? answer(data, request, sent ? JSON.parse(sent) : undefined)
      : [401, { error: 'wrong token' }];
    if (request.method !== 'GET') writeFileSync(file, `${JSON.stringify(data, null, 2)}\n`);
    response.writeHead(status, { 'Content-Type': 'application/json' }).end(JSON.stringify(body));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return { url: `http://127.0.0.1:${server.address().port}`, close: () => server.close() };
}

module.exports = { startDemoCrm };
