create table stores (store_id varchar(5) primary key, city varchar(40));
create table orders (order_id bigint primary key, store_id varchar(5), total numeric(10, 2));
create table copy_control (table_name varchar(40) primary key, key_column varchar(40), source_query varchar(400));

insert into stores values ('ST001', 'Pune'), ('ST002', 'Delhi');
insert into orders values (1, 'ST001', 12.50), (2, 'ST002', 8.00), (3, 'ST002', 0.00);
insert into copy_control values
  ('stores', 'store_id', 'select * from stores'),
  ('orders', 'order_id', 'select * from orders where total > 0');
