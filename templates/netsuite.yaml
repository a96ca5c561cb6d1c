description: NetSuite customers, two-way, items, published, and sales orders, subscribed (SuiteTalk REST web services).
notes:
  - Set NETSUITE_URL to https://ACCOUNT.suitetalk.api.netsuite.com.
  - Set NETSUITE_CLIENT_ID, NETSUITE_CERTIFICATE_ID and NETSUITE_PRIVATE_KEY, which is the PEM text of the certificate's RSA key.
  - The key must have 3072 or 4096 bits. Oracle requires the feature and the permission SuiteAnalytics Workbook too.
  - "In a OneWorld account, add your subsidiary to the customers' map, as subsidiary.id: { value: 'ID', operations: [create] }."
  - This template has not been run against the live service.

system:
  connector: rest
  baseUrl: ${NETSUITE_URL}/services/rest
  timeout: 5m
  # By default NetSuite drops a field that it does not know, with only a warning.
  headers: { X-NetSuite-PropertyNameValidation: Error }
  auth:
    oauth2:
      grant: client_credentials
      tokenUrl: ${NETSUITE_URL}/services/rest/auth/oauth2/v1/token
      clientId: ${NETSUITE_CLIENT_ID}
      assertion:
        privateKey: ${NETSUITE_PRIVATE_KEY}
        keyId: ${NETSUITE_CERTIFICATE_ID}
        algorithm: PS256
        claims: { scope: rest_webservices }

models:
  Customer:
    match: [email]
    properties:
      name: { type: string, required: true }
      email: string
      phone: string
  Item:
    match: [sku]
    properties:
      sku: { type: string, required: true }
  SalesOrder:
    properties:
      reference: string
      customer: { references: Customer, required: true }
      orderedOn: date
      memo: string
      lines: { children: SalesOrderLine, by: order }
  SalesOrderLine:
    properties:
      order: { references: SalesOrder, required: true }
      item: { references: Item, required: true }
      description: string
      quantity: { type: decimal, required: true }
      rate: decimal

# A collection of the record API lists only ids, so lists are read by SuiteQL.
x-shared:
  suiteql: &suiteql /query/v1/suiteql
  transient: &transient { Prefer: transient }
  paging: &paging { type: key, next: 'hasMore ? items[-1].id' }
  # SuiteQL names its columns in lower case, and leaves out those that are empty.
  customers: &customers >-
    $exists(items) ? [items.{
      "id": id, "modified": modified, "companyName": companyname ?? null, "email": email ?? null, "phone": phone ?? null
    }] : "no items"
  errors: &errors
    - { when: '"RCRD_HAS_BEEN_CHANGED" in body.`o:errorDetails`.`o:errorCode`', is: retry }

endpoints:
  customers:
    type: both
    model: Customer
    schedule: 5m
    key: id
    obtainKey: { header: Location } # the answer to a write has no body
    modifiedAt: modified
    concurrency: 2 # all integrations of an account share its limit on calls at once
    resource:
      path: /record/v1/customer
      records: *customers
      paging: *paging
      list:
        path: *suiteql
        headers: *transient
        body:
          q: >-
            SELECT id, companyname, email, phone,
            TO_CHAR(SYS_EXTRACT_UTC(lastmodifieddate), 'YYYY-MM-DD HH24:MI:SS') || 'Z' AS modified
            FROM customer WHERE id > {page} AND isperson = 'F'
            AND SYS_EXTRACT_UTC(lastmodifieddate) >= TO_TIMESTAMP('{since:yyyy-MM-dd HH:mm:ss}', 'YYYY-MM-DD HH24:MI:SS')
            ORDER BY id
      get:
        path: *suiteql
        headers: *transient
        body:
          q: >-
            SELECT id, companyname, email, phone,
            TO_CHAR(SYS_EXTRACT_UTC(lastmodifieddate), 'YYYY-MM-DD HH24:MI:SS') || 'Z' AS modified
            FROM customer WHERE id = '{key}'
        records: *customers
      find:
        path: *suiteql
        headers: *transient
        body:
          q: >-
            SELECT id, companyname, email, phone,
            TO_CHAR(SYS_EXTRACT_UTC(lastmodifieddate), 'YYYY-MM-DD HH24:MI:SS') || 'Z' AS modified
            FROM customer WHERE id > {page} AND isperson = 'F' AND LOWER({field}) = LOWER('{value}')
            ORDER BY id
        quote: double
      # This is an upsert by external id, so a repeat doubles nothing.
      create: { method: PUT, path: '/record/v1/customer/eid:{idempotencyKey}', body: { isPerson: false } }
      errors: *errors
    map:
      companyName: name
      email: email
      phone: phone

  items:
    type: publish
    model: Item
    schedule: 1h
    key: id
    resource:
      path: /record/v1/item
      records: items
      paging: *paging
      list:
        path: *suiteql
        headers: *transient
        body: { q: 'SELECT id, itemid FROM item WHERE id > {page} ORDER BY id' }
      get:
        path: *suiteql
        headers: *transient
        body: { q: "SELECT id, itemid FROM item WHERE id = '{key}'" }
        records: items
        quote: double
    map:
      itemid: sku

  sales-orders:
    type: subscribe
    model: SalesOrder
    key: id
    obtainKey: { header: Location }
    concurrency: 2
    resource:
      path: /record/v1/salesOrder
      records: >-
        $exists(items) ? [items.{
          "id": id, "otherRefNum": otherrefnum, "entity": { "id": entity }, "tranDate": trandate, "memo": memo
        }] : "no items"
      paging: *paging
      list:
        path: *suiteql
        headers: *transient
        body:
          q: >-
            SELECT id, otherrefnum, entity, TO_CHAR(trandate, 'YYYY-MM-DD') AS trandate, memo
            FROM transaction WHERE id > {page} AND type = 'SalesOrd' ORDER BY id
      get: { query: { expandSubResources: true } }
      find:
        path: *suiteql
        headers: *transient
        body:
          q: >-
            SELECT id, otherrefnum, entity, TO_CHAR(trandate, 'YYYY-MM-DD') AS trandate, memo
            FROM transaction WHERE id > {page} AND type = 'SalesOrd' AND {field:first} = '{value}' ORDER BY id
        quote: double
      # Without `replace`, the lines that are sent would be added to those that are there.
      create: { method: PUT, path: '/record/v1/salesOrder/eid:{idempotencyKey}', query: { replace: item } }
      update: { query: { replace: item } }
      errors: *errors
    map:
      otherRefNum: reference
      entity.id: customer
      tranDate: { property: orderedOn, ignoreNull: true }
      memo: memo
      item.items:
        property: lines
        map:
          item.id: item
          description: { property: description, ignoreNull: true }
          quantity: quantity
          rate: { property: rate, ignoreNull: true }
