"""What spans the stores: finding by id, making, linking, quoting, erasing and explaining."""
