description: Xero contacts, two-way, and sales invoices, subscribed (Accounting API 2.0).
notes:
  - Set XERO_URL to https://api.xero.com, and XERO_TOKEN_URL to https://identity.xero.com/connect/token.
  - Set XERO_TENANT_ID, XERO_CLIENT_ID, XERO_CLIENT_SECRET and XERO_REFRESH_TOKEN.
  - This template has not been run against the live service.

system:
  connector: rest
  baseUrl: ${XERO_URL}/api.xro/2.0
  rateLimit: 55/m # 60 a minute are allowed
  timeout: 2m
  headers: { xero-tenant-id: '${XERO_TENANT_ID}' }
  auth:
    oauth2:
      grant: refresh_token
      tokenUrl: ${XERO_TOKEN_URL}
      clientAuth: header
      clientId: ${XERO_CLIENT_ID}
      clientSecret: ${XERO_CLIENT_SECRET}
      refreshToken: ${XERO_REFRESH_TOKEN}

models:
  Contact:
    match: [email]
    properties:
      name: { type: string, required: true }
      firstName: string
      lastName: string
      email: string
      taxNumber: string
  Invoice:
    match: [number]
    properties:
      number: { type: string, required: true }
      contact: { references: Contact, required: true }
      reference: string
      issuedOn: date
      dueOn: date
      lines: { children: InvoiceLine, by: invoice }
  InvoiceLine:
    properties:
      invoice: { references: Invoice, required: true }
      description: { type: string, required: true }
      quantity: decimal
      unitAmount: decimal
      accountCode: string

x-shared:
  paging: &paging { type: page, param: page }
  errors: &errors # A refused record may come back under status 200, with its errors inside it.
    - when: 'status = 200 and call in ["create", "update"] and $exists(body.[Contacts, Invoices].ValidationErrors.Message)'
      is: failed

endpoints:
  contacts:
    type: both
    model: Contact
    schedule: 15m
    key: ContactID
    modifiedAt: UpdatedDateUTC
    absent: empty
    marker: ContactNumber # Xero shows it as the contact code
    mergedInto: MergedToContactID
    concurrency: 2 # five calls may be under way at once
    resource:
      path: /Contacts
      records: Contacts
      record: Contacts
      paging: *paging
      list:
        # By id, an edit during the read moves no contact to another page.
        query: { includeArchived: true, order: ContactID }
        headers: { If-Modified-Since: '{since}' }
      find: { query: { searchTerm: '{value}', order: ContactID } }
      # PUT only creates, whereas POST may update a contact that is there.
      create: { method: PUT, query: { summarizeErrors: true }, into: Contacts.0 }
      update: { method: POST, into: Contacts.0 }
      errors: *errors
      nulls: ['']
    map:
      Name: name
      FirstName: firstName
      LastName: lastName
      EmailAddress: email
      TaxNumber: taxNumber

  invoices:
    type: subscribe
    model: Invoice
    key: InvoiceID
    concurrency: 2
    resource:
      path: /Invoices
      query: { unitdp: 4 } # unit amounts are otherwise rounded to two decimals
      records: Invoices
      record: Invoices
      paging: *paging
      list: { query: { where: Type=="ACCREC", order: InvoiceID } }
      find:
        query:
          {
            where: Type=="ACCREC",
            Statuses: 'DRAFT,SUBMITTED,AUTHORISED,PAID',
            searchTerm: '{value}',
            order: InvoiceID,
          }
      create: { method: PUT, query: { summarizeErrors: true, unitdp: 4 }, into: Invoices.0 }
      update: { method: POST, query: { unitdp: 4 }, into: Invoices.0 }
      errors: *errors
      nulls: ['']
    map:
      Type: { value: ACCREC, operations: [create] }
      InvoiceNumber: number
      Contact.ContactID: contact
      Reference: reference
      Date: { property: issuedOn, ignoreNull: true }
      DueDate: { property: dueOn, ignoreNull: true }
      LineItems:
        property: lines
        map:
          Description: description
          Quantity: { property: quantity, ignoreNull: true }
          UnitAmount: { property: unitAmount, ignoreNull: true }
          AccountCode: { property: accountCode, ignoreNull: true }
