-- From here on, functions, views and triggers are in ../definitions, where these have new names.
DROP TRIGGER tally_inserts ON billonce.bills;
DROP TRIGGER tally_deletes ON billonce.bills;
DROP FUNCTION billonce.tally_rows, billonce.incarnation;
