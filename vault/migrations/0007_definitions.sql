-- From here on, functions and triggers are in ../definitions, where these two have new names.
DROP FUNCTION billonce_vault.take_turn, billonce_vault.adopt;
