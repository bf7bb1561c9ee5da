-- The primary keys of TPC-DS. A dimension's is its first column.
SELECT format('ALTER TABLE %s ADD PRIMARY KEY (%I)', attrelid::regclass, attname)
FROM pg_attribute JOIN pg_class ON oid = attrelid
WHERE relnamespace = 'public'::regnamespace AND relkind = 'r' AND attnum = 1 AND relname !~ '_sales|_returns|inventory' \gexec
ALTER TABLE store_sales ADD PRIMARY KEY (ss_item_sk, ss_ticket_number);
ALTER TABLE store_returns ADD PRIMARY KEY (sr_item_sk, sr_ticket_number);
ALTER TABLE catalog_sales ADD PRIMARY KEY (cs_item_sk, cs_order_number);
ALTER TABLE catalog_returns ADD PRIMARY KEY (cr_item_sk, cr_order_number);
ALTER TABLE web_sales ADD PRIMARY KEY (ws_item_sk, ws_order_number);
ALTER TABLE web_returns ADD PRIMARY KEY (wr_item_sk, wr_order_number);
ALTER TABLE inventory ADD PRIMARY KEY (inv_date_sk, inv_item_sk, inv_warehouse_sk);
VACUUM (FREEZE, ANALYZE);
