create table sales (
  order_id bigint primary key,
  store_id text not null,
  product_name text not null,
  category text,
  quantity integer not null,
  unit_price numeric(10, 2) not null,
  order_date date not null,
  source_file text not null
);
