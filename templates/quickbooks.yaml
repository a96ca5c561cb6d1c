description: QuickBooks Online customers, items and invoices, subscribed (Accounting API v3, minor version 75).
notes:
  - Set QUICKBOOKS_URL to https://quickbooks.api.intuit.com, or to https://sandbox-quickbooks.api.intuit.com.
  - Set QUICKBOOKS_TOKEN_URL to https://oauth.platform.intuit.com/oauth2/v1/tokens/bearer.
  - Set QUICKBOOKS_REALM_ID, QUICKBOOKS_CLIENT_ID, QUICKBOOKS_CLIENT_SECRET and QUICKBOOKS_REFRESH_TOKEN.
  - "Add your income account to the items' map, as IncomeAccountRef.value: { value: 'ID', operations: [create] }."
  - This template has not been run against the live service.

system:
  connector: rest
  baseUrl: ${QUICKBOOKS_URL}/v3/company/${QUICKBOOKS_REALM_ID}?minorversion=75
  rateLimit: 8/s # 500 a minute are allowed
  timeout: 2m
  auth:
    oauth2:
      grant: refresh_token
      tokenUrl: ${QUICKBOOKS_TOKEN_URL}
      clientAuth: header
      clientId: ${QUICKBOOKS_CLIENT_ID}
      clientSecret: ${QUICKBOOKS_CLIENT_SECRET}
      refreshToken: ${QUICKBOOKS_REFRESH_TOKEN}

models:
  Customer:
    match: [email]
    properties:
      name: { type: string, required: true }
      email: string
      phone: string
      street: string
      city: string
      region: string
      postalCode: string
      country: string
  Item:
    match: [name]
    properties:
      name: { type: string, required: true }
      description: string
  Invoice:
    properties:
      number: string
      customer: { references: Customer, required: true }
      issuedOn: date
      dueOn: date
      lines: { children: InvoiceLine, by: invoice }
  InvoiceLine:
    properties:
      invoice: { references: Invoice, required: true }
      item: { references: Item, required: true }
      description: string
      quantity: decimal
      amount: { type: decimal, required: true }

x-shared:
  paging: &paging { type: offset, start: 1 }
  # QuickBooks knows a repeated create by its `requestid`, so a lost answer doubles nothing.
  create: &create { query: { requestid: '{idempotencyKey}' } }
  # A fault may come with status 200.
  errors: &errors
    - { when: status = 429, is: retry, wait: 1m }
    - { when: '"5010" in body.Fault.Error.code', is: stale }
    # To a write, 610 may also mean that something the record refers to is inactive.
    - { when: 'call = "get" and "610" in body.Fault.Error.code', is: gone }
    # 600 means that an earlier request had this id, so the record may exist.
    - { when: '$exists(body.Fault.Error[code in ["600", "10000"]])', is: unknown }
    # The company is on another cluster, locked or under maintenance.
    - { when: '$exists(body.Fault.Error[code in ["130", "140", "150"]])', is: retry, wait: 30s }
    - { when: '$exists(body.Fault.Error[code in ["100", "110", "120"]])', is: stop } # the app has lost its access
    - { when: '"6190" in body.Fault.Error.code', is: stop } # the subscription has ended
    - { when: 'status in [403, 404] or body.Fault.type in ["AuthenticationFault", "AuthorizationFault"]', is: stop }
    - { when: 'status < 500 and $exists(body.Fault)', is: failed }

endpoints:
  customers:
    type: subscribe
    model: Customer
    key: Id
    concurrency: 3 # ten calls may be under way at once
    resource:
      path: /customer
      records: QueryResponse.Customer
      record: Customer
      version: SyncToken
      paging: *paging
      list:
        path: /query
        query:
          query: >-
            select * from Customer where Active in (true, false)
            orderby MetaData.CreateTime startposition {page} maxresults 1000
      find:
        path: /query
        query: { query: "select * from Customer where {field:first} = '{value}' startposition {page} maxresults 1000" }
        quote: backslash
      create: *create
      # Sent whole, so that the rest of an address stays when one line of it changes.
      update: { method: POST, path: /customer, whole: true, body: { Id: '{key}', SyncToken: '{version}' } }
      errors: *errors
      nulls: ['']
    map:
      DisplayName: name
      PrimaryEmailAddr.Address: email
      PrimaryPhone.FreeFormNumber: phone
      BillAddr.Line1: street
      BillAddr.City: city
      BillAddr.CountrySubDivisionCode: region
      BillAddr.PostalCode: postalCode
      BillAddr.Country: country

  items:
    type: subscribe
    model: Item
    key: Id
    concurrency: 3
    resource:
      path: /item
      records: QueryResponse.Item
      record: Item
      version: SyncToken
      paging: *paging
      list:
        path: /query
        query:
          query: >-
            select * from Item where Active in (true, false) and Type in ('Inventory', 'NonInventory', 'Service')
            orderby MetaData.CreateTime startposition {page} maxresults 1000
      find:
        path: /query
        # Categories and bundles are items too, and cannot stand in an invoice's sales line.
        query:
          query: >-
            select * from Item where {field:first} = '{value}' and Type in ('Inventory', 'NonInventory', 'Service')
            startposition {page} maxresults 1000
        quote: backslash
      create: *create
      update: { method: POST, path: /item, whole: true, body: { Id: '{key}', SyncToken: '{version}' } }
      errors: *errors
      nulls: ['']
    map:
      Name: name
      Description: description
      Type: { value: NonInventory, operations: [create] }

  invoices:
    type: subscribe
    model: Invoice
    key: Id
    concurrency: 3
    resource:
      path: /invoice
      records: QueryResponse.Invoice
      record: Invoice
      version: SyncToken
      paging: *paging
      list:
        path: /query
        query:
          query: select * from Invoice orderby MetaData.CreateTime startposition {page} maxresults 1000
      find:
        path: /query
        query: { query: "select * from Invoice where {field:first} = '{value}' startposition {page} maxresults 1000" }
        quote: backslash
      create: *create
      update: { method: POST, path: /invoice, body: { Id: '{key}', SyncToken: '{version}', sparse: true } }
      delete:
        method: POST
        path: /invoice
        query: { operation: delete }
        body: { Id: '{key}', SyncToken: '{version}' }
      errors: *errors
    map:
      DocNumber: { property: number, ignoreNull: true }
      CustomerRef.value: customer
      TxnDate: { property: issuedOn, ignoreNull: true }
      DueDate: { property: dueOn, ignoreNull: true }
      # No unit price is sent: QuickBooks refuses one that does not multiply out to the amount.
      Line:
        property: lines
        map:
          DetailType: { value: SalesItemLineDetail }
          Description: { property: description, ignoreNull: true }
          Amount: amount
          SalesItemLineDetail.ItemRef.value: item
          SalesItemLineDetail.Qty: { property: quantity, ignoreNull: true }
