-- A multi-tenant shop. psql variable: rows, the size of events.
SET timezone = 'UTC';
SET max_parallel_workers_per_gather = 0;
SET maintenance_work_mem = '256MB';
SELECT greatest(:rows / 500, 10) AS n_accounts, greatest(:rows / 10, 100) AS n_users,
       greatest(:rows / 50, 50) AS n_products, greatest(:rows * 3 / 10, 100) AS n_orders \gset
SELECT setseed(0.42);

CREATE TYPE plan_tier AS ENUM ('free', 'starter', 'pro', 'enterprise');
CREATE TYPE order_status AS ENUM ('cart', 'pending', 'paid', 'shipped', 'delivered', 'cancelled', 'refunded');

CREATE TABLE accounts (
    id bigint NOT NULL,
    public_id uuid NOT NULL,
    name text NOT NULL,
    plan plan_tier NOT NULL,
    country char(2) NOT NULL,
    mrr numeric(10,2) NOT NULL,
    settings jsonb NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL,
    churned_at timestamptz
);
CREATE TABLE users (
    id bigint NOT NULL,
    public_id uuid NOT NULL,
    account_id bigint NOT NULL,
    email varchar(255) NOT NULL,
    full_name text NOT NULL,
    role varchar(20) NOT NULL,
    country char(2),
    birth_date date,
    is_active boolean NOT NULL,
    tags text[] NOT NULL DEFAULT '{}',
    created_at timestamptz NOT NULL,
    last_login_at timestamptz,
    deleted_at timestamptz
);
CREATE TABLE products (
    id bigint NOT NULL,
    sku varchar(32) NOT NULL,
    name text NOT NULL,
    description text,
    category text NOT NULL,
    brand text NOT NULL,
    price numeric(10,2) NOT NULL,
    cost numeric(10,2) NOT NULL,
    weight_kg double precision,
    attrs jsonb NOT NULL,
    created_at timestamptz NOT NULL
);
CREATE TABLE orders (
    id bigint NOT NULL,
    public_id uuid NOT NULL,
    account_id bigint NOT NULL,
    user_id bigint NOT NULL,
    status order_status NOT NULL,
    channel text NOT NULL,
    currency char(3) NOT NULL,
    coupon_code text,
    subtotal numeric(12,2) NOT NULL,
    discount numeric(12,2),
    tax numeric(12,2) NOT NULL,
    total numeric(12,2) NOT NULL,
    ship_country char(2) NOT NULL,
    note text,
    created_at timestamptz NOT NULL,
    shipped_at timestamptz,
    deleted_at timestamptz
);
CREATE TABLE order_items (
    id bigint NOT NULL,
    order_id bigint NOT NULL,
    product_id bigint NOT NULL,
    quantity integer NOT NULL,
    unit_price numeric(10,2) NOT NULL,
    discount_pct numeric(5,2) NOT NULL DEFAULT 0,
    returned boolean NOT NULL DEFAULT false
);
CREATE TABLE events (
    id bigint NOT NULL,
    account_id bigint NOT NULL,
    user_id bigint,
    session_id uuid NOT NULL,
    event_type text NOT NULL,
    url text NOT NULL,
    ip inet,
    duration_ms integer,
    payload jsonb NOT NULL,
    occurred_at timestamptz NOT NULL
) PARTITION BY RANGE (occurred_at);
SELECT format('CREATE TABLE events_%s PARTITION OF events FOR VALUES FROM (%L) TO (%L)',
              to_char(m, 'YYYY_MM'), m, m + interval '1 month')
FROM generate_series(timestamptz '2024-01-01', '2024-12-01', '1 month') m \gexec

INSERT INTO accounts
SELECT i, md5('a' || i)::uuid,
       (ARRAY['Acme','Globex','Initech','Umbrella','Hooli','Stark','Wayne','Wonka'])[1 + i % 8] || ' ' || i || (ARRAY[' Ltd',' GmbH',' Inc'])[1 + i % 3],
       (enum_range(NULL::plan_tier))[1 + floor(power(random(), 1.6) * 4)::int],
       (ARRAY['US','DE','GB','FR','BR','IN','JP','CA','AU','NL'])[1 + floor(power(random(), 2) * 10)::int],
       random() * 2000,
       jsonb_build_object('sso', random() < 0.2, 'seats', 1 + floor(random() * 200)),
       timestamptz '2021-01-01' + floor(random() * 730) * interval '1 day',
       CASE WHEN random() < 0.12 THEN timestamptz '2024-01-01' + floor(random() * 365) * interval '1 day' END
FROM generate_series(1, :n_accounts) i;

INSERT INTO users
SELECT i, md5('u' || i)::uuid, 1 + i % :n_accounts,
       lower(f) || '.' || lower(l) || i || '@' || (ARRAY['gmail.com','Outlook.com','yahoo.com','example.org','proton.me','corp.io'])[1 + floor(power(random(), 2) * 6)::int],
       f || ' ' || l,
       (ARRAY['member','viewer','admin','owner'])[1 + floor(power(random(), 3) * 4)::int],
       CASE WHEN random() < 0.95 THEN (ARRAY['US','DE','GB','FR','BR','IN','JP','CA','AU','NL'])[1 + floor(power(random(), 2) * 10)::int] END,
       CASE WHEN random() < 0.7 THEN date '1950-01-01' + floor(random() * 20000)::int END,
       random() < 0.85,
       (ARRAY['beta','vip','newsletter','trial','mobile'])[1 + floor(random() * 5)::int : 1 + floor(random() * 5)::int],
       timestamptz '2022-01-01' + floor(i::float8 / :n_users * 730 * 86400) * interval '1 second',
       CASE WHEN random() < 0.9 THEN timestamptz '2024-01-01' + floor(random() * 365 * 86400) * interval '1 second' END,
       CASE WHEN random() < 0.03 THEN timestamptz '2024-06-01' END
FROM (SELECT i, (ARRAY['Anna','Ben','Chloe','David','Elena','Farid','Grace','Hiro','Ines','John','Kim','Luca'])[1 + floor(random() * 12)::int] f,
             (ARRAY['Smith','Mueller','Garcia','Tanaka','Silva','Patel','Martin','Johnson','Rossi','Jansen','Anderson'])[1 + floor(random() * 11)::int] l
      FROM generate_series(1, :n_users) i) s;

INSERT INTO products
SELECT i, 'SKU-' || lpad(i::text, 7, '0'),
       (ARRAY['Wireless','Organic','Premium','Compact','Classic','Smart','Eco'])[1 + i % 7] || ' ' ||
       (ARRAY['Headphones','Coffee','Jacket','Lamp','Backpack','Watch','Kettle','Notebook','Chair','Bottle','Speaker'])[1 + i % 11] || ' ' || i,
       CASE WHEN random() < 0.9 THEN repeat('Made to last, ships in two days. ' || md5(i::text) || ' ', 1 + floor(random() * 5)::int) END,
       (ARRAY['electronics','grocery','apparel','home','outdoor','office','toys','beauty','sports','books','garden','auto'])[1 + floor(random() * 12)::int],
       'Brand ' || (1 + floor(random() * 150)), p, p * (0.4 + random() * 0.4),
       CASE WHEN random() < 0.9 THEN round((random() * 20)::numeric, 2) END,
       jsonb_build_object('color', (ARRAY['red','black','white','blue','green'])[1 + floor(random() * 5)::int], 'rating', round((1 + random() * 4)::numeric, 1)),
       timestamptz '2022-01-01' + floor(random() * 365) * interval '1 day'
FROM (SELECT i, 2 + power(random(), 3) * 500 p FROM generate_series(1, :n_products) i) s;

INSERT INTO orders
SELECT i, md5('o' || i)::uuid, 1 + u % :n_accounts, u, st::order_status,
       (ARRAY['web','ios','android','api','pos'])[1 + floor(power(random(), 2) * 5)::int],
       (ARRAY['USD','EUR','GBP','JPY'])[1 + floor(power(random(), 2) * 4)::int],
       CASE WHEN c THEN (ARRAY['WELCOME10','SUMMER24','BF2024','VIP15','FREESHIP'])[1 + floor(random() * 5)::int] END,
       s, CASE WHEN c THEN s * 0.1 END, s * 0.19, s * 1.19 - CASE WHEN c THEN s * 0.1 ELSE 0 END,
       (ARRAY['US','DE','GB','FR','BR','IN','JP','CA','AU','NL'])[1 + floor(power(random(), 2) * 10)::int],
       CASE WHEN random() < 0.15 THEN (ARRAY['Leave at the door','Gift wrap please','URGENT: call before delivery','Second floor, ring twice','This is a gift, no invoice'])[1 + floor(random() * 5)::int] END,
       t, CASE WHEN st IN ('shipped', 'delivered', 'refunded') THEN t + floor(3600 + random() * 400000) * interval '1 second' END,
       CASE WHEN random() < 0.01 THEN t + interval '1 day' END
FROM (SELECT i, 1 + floor(power(random(), 1.8) * :n_users)::bigint u, random() < 0.2 c,
             round((5 + power(random(), 3) * 900)::numeric, 2) s,
             (ARRAY['delivered','delivered','delivered','delivered','delivered','delivered','delivered','delivered','delivered','delivered','delivered','delivered','shipped','shipped','paid','paid','pending','cart','cancelled','refunded'])[1 + floor(random() * 20)::int] st,
             timestamptz '2023-01-01' + floor((i - random()) / :n_orders * 731 * 86400) * interval '1 second' t
      FROM generate_series(1, :n_orders) i) s;

INSERT INTO order_items
SELECT row_number() OVER (), o, 1 + floor(power(random(), 2) * :n_products), 1 + floor(power(random(), 3) * 6),
       2 + power(random(), 3) * 500, (ARRAY[0,0,0,0,5,10,15,25])[1 + floor(random() * 8)::int], random() < 0.04
FROM generate_series(1, :n_orders) o, LATERAL generate_series(1, 1 + o % 4) k;

INSERT INTO events
SELECT i, 1 + u % :n_accounts, CASE WHEN (i / 8) % 10 <> 0 THEN u END, md5('s' || i / 8)::uuid, ty,
       (ARRAY['/', '/search?q=' || p, '/products/' || p, '/products/' || p || '?utm_source=newsletter', '/cart', '/checkout', '/blog/post-' || p % 100, '/api/v1/orders/' || p])[1 + floor(random() * 8)::int],
       inet '10.0.0.0' + u * 37 % 16000000,
       CASE WHEN random() < 0.9 THEN floor(20 + power(random(), 4) * 8000) END,
       jsonb_build_object('device', (ARRAY['mobile','desktop','tablet'])[1 + floor(power(random(), 1.5) * 3)::int],
                          'browser', (ARRAY['Chrome','Safari','Firefox','Edge'])[1 + floor(power(random(), 2) * 4)::int],
                          'utm', jsonb_build_object('source', (ARRAY['direct','google','facebook','newsletter','tiktok'])[1 + floor(power(random(), 2) * 5)::int]))
       || CASE ty WHEN 'purchase' THEN jsonb_build_object('amount', round((random() * 400)::numeric, 2), 'product_id', p)
                  WHEN 'error' THEN jsonb_build_object('code', 500 + p % 4)
                  WHEN 'page_view' THEN '{}' ELSE jsonb_build_object('product_id', p) END,
       timestamptz '2024-01-01' + floor((i - 1)::float8 / :rows * 366 * 86400) * interval '1 second'
FROM (SELECT i, 1 + abs(hashint4(i / 8)::bigint) % :n_users u, 1 + floor(power(random(), 2) * :n_products)::int p,
             (ARRAY['page_view','product_view','search','add_to_cart','checkout','purchase','error'])[1 + floor(power(random(), 2.5) * 7)::int] ty
      FROM generate_series(1, :rows) i) s;

ALTER TABLE accounts ADD PRIMARY KEY (id);
ALTER TABLE users ADD PRIMARY KEY (id), ADD FOREIGN KEY (account_id) REFERENCES accounts;
ALTER TABLE products ADD PRIMARY KEY (id), ADD UNIQUE (sku);
ALTER TABLE orders ADD PRIMARY KEY (id), ADD UNIQUE (public_id), ADD FOREIGN KEY (user_id) REFERENCES users, ADD FOREIGN KEY (account_id) REFERENCES accounts;
ALTER TABLE order_items ADD PRIMARY KEY (id), ADD FOREIGN KEY (order_id) REFERENCES orders, ADD FOREIGN KEY (product_id) REFERENCES products;
ALTER TABLE events ADD PRIMARY KEY (id, occurred_at);
CREATE UNIQUE INDEX ON users (lower(email));
CREATE INDEX ON users (account_id);
CREATE INDEX ON orders (user_id);
CREATE INDEX ON orders (account_id, created_at);
CREATE INDEX ON orders (created_at, id);
CREATE INDEX ON order_items (order_id);
CREATE INDEX ON order_items (product_id);
CREATE INDEX ON events (occurred_at);
CREATE INDEX ON events (account_id, occurred_at);
CREATE INDEX ON events (user_id);

CREATE VIEW valid_orders AS
SELECT o.*, total - tax AS net, (created_at AT TIME ZONE 'UTC')::date AS order_date
FROM orders o WHERE deleted_at IS NULL AND status NOT IN ('cart', 'cancelled');
CREATE VIEW order_lines AS
SELECT o.id AS order_id, o.account_id, o.user_id, o.created_at, o.status, o.channel, p.id AS product_id, p.category, p.brand,
       i.quantity, i.returned, i.quantity * i.unit_price * (1 - i.discount_pct / 100) AS revenue, i.quantity * p.cost AS cogs
FROM order_items i JOIN orders o ON o.id = i.order_id JOIN products p ON p.id = i.product_id;
CREATE MATERIALIZED VIEW daily_sales AS
SELECT order_date, channel, count(*) AS orders, sum(total) AS revenue FROM valid_orders GROUP BY 1, 2;

VACUUM ANALYZE;
