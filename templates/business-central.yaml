description: Dynamics 365 Business Central customers, two-way (API v2.0).
notes:
  - Set BUSINESS_CENTRAL_URL to https://api.businesscentral.dynamics.com/v2.0/TENANT/ENVIRONMENT.
  - Set BUSINESS_CENTRAL_TOKEN_URL to https://login.microsoftonline.com/TENANT/oauth2/v2.0/token.
  - Set BUSINESS_CENTRAL_COMPANY_ID, BUSINESS_CENTRAL_CLIENT_ID and BUSINESS_CENTRAL_CLIENT_SECRET.
  - This template has not been run against the live service.

system:
  connector: rest
  baseUrl: ${BUSINESS_CENTRAL_URL}/api/v2.0/companies(${BUSINESS_CENTRAL_COMPANY_ID})
  timeout: 2m
  auth:
    oauth2:
      grant: client_credentials
      tokenUrl: ${BUSINESS_CENTRAL_TOKEN_URL}
      clientId: ${BUSINESS_CENTRAL_CLIENT_ID}
      clientSecret: ${BUSINESS_CENTRAL_CLIENT_SECRET}
      scope: https://api.businesscentral.dynamics.com/.default

models:
  Customer:
    match: [email]
    properties:
      number: string
      name: { type: string, required: true }
      email: string
      phone: string
      street: string
      city: string
      region: string
      postalCode: string
      country: string

endpoints:
  customers:
    type: both
    model: Customer
    schedule: 5m
    key: id # the GUID, which stays when a customer is renumbered
    modifiedAt: lastModifiedDateTime
    resource:
      path: /customers
      item: /customers({key})
      records: value
      version: '@odata.etag'
      paging: { type: url, next: '`@odata.nextLink`' }
      list:
        # A first read goes without this filter, since old records have no modified time.
        query: { $filter: 'lastModifiedDateTime ge {since}' }
        headers: { Prefer: odata.maxpagesize=1000 }
      find: { query: { $filter: "{field} eq '{value}'" }, quote: double }
      update:
        clears: { country: [city, state, postalCode] }
      errors:
        - { when: 'body.error.code = "Request_EntityChanged"', is: stale } # a 409, where OData has 412
        - { when: 'body.error.code = "Internal_CompanyNotFound"', is: stop } # the company is missing, not the record
      nulls: ['']
    derive:
      number: number # read only, since a number series assigns it
    map:
      displayName: name
      email: email
      phoneNumber: phone
      addressLine1: street
      city: city
      state: region
      postalCode: postalCode
      country: country
