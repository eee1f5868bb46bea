create table fruit (
  id integer generated always as identity primary key,
  name text not null
);

create procedure insert_fruit(FruitName text)
language sql
as $$ insert into fruit (name) values (FruitName) $$;
