"""What a migration cannot do in SQL. These modules import no live model or rule, since those go on changing."""
