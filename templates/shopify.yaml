description: Shopify customers, products and orders, published (GraphQL Admin API 2026-10).
notes:
  - Set SHOPIFY_URL to the store's address, such as https://example.myshopify.com.
  - Set SHOPIFY_CLIENT_ID and SHOPIFY_CLIENT_SECRET from an app of your own organisation that is installed in the store.
  - It needs read_customers, read_products and read_orders. Without read_all_orders, orders older than 60 days are hidden.
  - This template has not been run against the live service.

system:
  connector: rest
  baseUrl: ${SHOPIFY_URL}/admin/api/2026-10
  auth:
    oauth2:
      grant: client_credentials
      tokenUrl: ${SHOPIFY_URL}/admin/oauth/access_token
      clientId: ${SHOPIFY_CLIENT_ID}
      clientSecret: ${SHOPIFY_CLIENT_SECRET}
      header: X-Shopify-Access-Token

models:
  Customer:
    match: [email]
    properties:
      name: string
      email: string
      phone: string
      street: string
      city: string
      region: string
      postalCode: string
      country: string
  Product:
    properties:
      name: string
      description: string
      status: string
      variants: { children: Variant, by: product }
  Variant:
    properties:
      product: { references: Product, required: true }
      name: string
      sku: string
      price: decimal
  Order:
    properties:
      number: string
      customer: { references: Customer }
      placedAt: datetime
      cancelledAt: datetime
      paymentStatus: string
      test: boolean
      currency: string
      taxesIncluded: boolean
      shipping: decimal
      tax: decimal
      total: decimal
      lines: { children: OrderLine, by: order }
  OrderLine:
    properties:
      order: { references: Order, required: true }
      product: { references: Product }
      description: string
      sku: string
      quantity: integer
      unitPrice: decimal
      amount: decimal

# A query may cost 1,000 points: one for each object that it could give. The page sizes keep under that.
x-shared:
  # Faults come with status 200, and may come with part of the data.
  errors: &errors
    - { when: '"THROTTLED" in body.errors.extensions.code', is: retry, wait: 2s }
    - { when: '"INTERNAL_SERVER_ERROR" in body.errors.extensions.code', is: retry }
    - { when: 'status in [402, 404, 423] or (status = 200 and $exists(body.errors))', is: stop }
  changed: &changed
    search: "id:>{page} updated_at:>='{since:yyyy-MM-dd'T'HH:mm:ss'Z'}'"
  # Cursors end at 25,000 objects, and sorting by time can leave records out. So each page is a new search, by id.
  paging: &paging { type: key, next: 'data.page.(pageInfo.hasNextPage ? $split(nodes[-1].id, "/")[-1])' }
  nestedPaging: &nestedPaging { type: cursor, next: 'data.record.page.pageInfo.(hasNextPage ? endCursor)' }

endpoints:
  customers:
    type: publish-webhook
    model: Customer
    schedule: 5m
    key: id
    createdAt: createdAt
    modifiedAt: updatedAt
    resource:
      path: /graphql.json
      item: /graphql.json
      records: data.page.nodes
      record: data.record
      paging: *paging
      # One document serves both calls, so that they give the same fields.
      list:
        body:
          query: &customers |
            query List($search: String) {
              page: customers(first: 100, query: $search, sortKey: ID) {
                nodes { ...Fields }
                pageInfo { hasNextPage }
              }
            }
            query Get($id: ID!) { record: customer(id: $id) { ...Fields } }
            fragment Fields on Customer {
              id createdAt updatedAt displayName
              defaultEmailAddress { emailAddress }
              defaultPhoneNumber { phoneNumber }
              defaultAddress { address1 city provinceCode zip countryCodeV2 }
            }
          operationName: List
          variables: *changed
      get:
        body: { query: *customers, operationName: Get, variables: { id: '{key}' } }
      errors: *errors
    webhook:
      secret: ${SHOPIFY_CLIENT_SECRET}
      scheme: hmac-sha256
      header: X-Shopify-Hmac-Sha256
      encoding: base64
      keys: 'id ? "gid://shopify/Customer/" & id'
    map:
      displayName: name
      defaultEmailAddress.emailAddress: email
      defaultPhoneNumber.phoneNumber: phone
      defaultAddress.address1: street
      defaultAddress.city: city
      defaultAddress.provinceCode: region
      defaultAddress.zip: postalCode
      defaultAddress.countryCodeV2: country

  products:
    type: publish-webhook
    model: Product
    schedule: 5m
    key: id
    createdAt: createdAt
    modifiedAt: updatedAt
    resource:
      path: /graphql.json
      item: /graphql.json
      records: data.page.nodes
      record: data.record
      paging: *paging
      list:
        body:
          query: &products |
            query List($search: String) {
              page: products(first: 40, query: $search, sortKey: ID) {
                nodes { ...Fields }
                pageInfo { hasNextPage }
              }
            }
            query Get($id: ID!) { record: product(id: $id) { ...Fields } }
            query Variants($id: ID!, $after: String) {
              record: product(id: $id) {
                page: variants(first: 250, after: $after) { nodes { ...Variant } pageInfo { hasNextPage endCursor } }
              }
            }
            fragment Fields on Product {
              id createdAt updatedAt title description status
              variants(first: 15) { nodes { ...Variant } pageInfo { hasNextPage } }
            }
            fragment Variant on ProductVariant { id title sku price }
          operationName: List
          variables:
            # The documented default is active products only, and old orders refer to the others.
            search: "status:active,archived,draft,unlisted id:>{page} updated_at:>='{since:yyyy-MM-dd'T'HH:mm:ss'Z'}'"
      get:
        body: { query: *products, operationName: Get, variables: { id: '{key}' } }
      complete:
        - field: variants.nodes
          when: variants.pageInfo.hasNextPage
          path: /graphql.json
          body: { query: *products, operationName: Variants, variables: { id: '{key}', after: '{page}' } }
          records: &nested 'data.record ? data.record.page.nodes : $error("it was deleted during the read")'
          paging: *nestedPaging
      errors: *errors
    webhook:
      secret: ${SHOPIFY_CLIENT_SECRET}
      scheme: hmac-sha256
      header: X-Shopify-Hmac-Sha256
      encoding: base64
      keys: 'id ? "gid://shopify/Product/" & id'
    map:
      title: name
      description: description
      status: status
      variants.nodes:
        property: variants
        key: id
        map: { title: name, sku: sku, price: price }

  orders:
    type: publish-webhook
    model: Order
    schedule: 5m
    key: id
    createdAt: createdAt
    modifiedAt: updatedAt
    resource:
      path: /graphql.json
      item: /graphql.json
      records: data.page.nodes
      record: data.record
      paging: *paging
      list:
        body:
          query: &orders |
            query List($search: String) {
              page: orders(first: 20, query: $search, sortKey: ID) {
                nodes { ...Fields }
                pageInfo { hasNextPage }
              }
            }
            query Get($id: ID!) { record: order(id: $id) { ...Fields } }
            query Lines($id: ID!, $after: String) {
              record: order(id: $id) {
                page: lineItems(first: 100, after: $after) { nodes { ...Line } pageInfo { hasNextPage endCursor } }
              }
            }
            fragment Fields on Order {
              id createdAt updatedAt name processedAt cancelledAt displayFinancialStatus test currencyCode taxesIncluded
              customer { id }
              currentShippingPriceSet { shopMoney { amount } }
              currentTotalTaxSet { shopMoney { amount } }
              currentTotalPriceSet { shopMoney { amount } }
              lineItems(first: 5) { nodes { ...Line } pageInfo { hasNextPage } }
            }
            fragment Line on LineItem {
              id name sku quantity currentQuantity
              product { id }
              originalUnitPriceSet { shopMoney { amount } }
              discountAllocations { allocatedAmountSet { shopMoney { amount } } }
            }
          operationName: List
          variables: *changed
      get:
        body: { query: *orders, operationName: Get, variables: { id: '{key}' } }
      complete:
        - field: lineItems.nodes
          when: lineItems.pageInfo.hasNextPage
          path: /graphql.json
          body: { query: *orders, operationName: Lines, variables: { id: '{key}', after: '{page}' } }
          records: *nested
          paging: *nestedPaging
      errors: *errors
    webhook:
      secret: ${SHOPIFY_CLIENT_SECRET}
      scheme: hmac-sha256
      header: X-Shopify-Hmac-Sha256
      encoding: base64
      keys: '[id, order_edit.order_id].("gid://shopify/Order/" & $)'
    map:
      name: number
      customer.id: customer
      processedAt: placedAt
      cancelledAt: cancelledAt
      displayFinancialStatus: paymentStatus
      test: test
      currencyCode: currency
      taxesIncluded: taxesIncluded
      currentShippingPriceSet.shopMoney.amount: shipping
      currentTotalTaxSet.shopMoney.amount: tax
      currentTotalPriceSet.shopMoney.amount: total
      lineItems.nodes:
        property: lines
        key: id
        map:
          product.id: product
          name: description
          sku: sku
          currentQuantity: quantity
          originalUnitPriceSet.shopMoney.amount: unitPrice
        derive:
          # The amount after all discounts. Shopify's discounts also cover refunded units, so the rest get their share.
          amount: >-
            ($discount := $sum([0, discountAllocations.allocatedAmountSet.shopMoney.$number(amount)]);
            $net := $number(originalUnitPriceSet.shopMoney.amount) * quantity - $discount;
            currentQuantity = quantity ? $net : $round($net * currentQuantity / quantity, 2))
