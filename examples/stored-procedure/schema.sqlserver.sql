create table fruit (
  id int identity primary key,
  name nvarchar(100) not null
);
GO
create procedure insert_fruit @FruitName nvarchar(100)
as insert into fruit (name) values (@FruitName);
GO
